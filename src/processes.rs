//! What /proc tells of processes. Where there is none, they have no children and no memory.

use std::fs;

pub fn children(pid: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let listed: String = threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
    listed.split_whitespace().filter_map(|child| child.parse().ok()).collect()
}

pub fn descendants(pid: u32) -> Vec<u32> {
    children(pid).into_iter().flat_map(|child| descendants(child).into_iter().chain([child])).collect()
}

/// Empty if the process has ended.
pub fn read(pid: u32, file: &str) -> String {
    String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default()).into()
}

/// Adds up lines such as `RssAnon:   1024 kB`, in bytes.
pub fn sum_of(table: &str, names: &[&str]) -> u64 {
    let rows = table.lines().filter_map(|line| line.split_once(':')).filter(|(name, _)| names.contains(name));
    rows.filter_map(|(_, size)| size.split_whitespace().next()?.parse::<u64>().ok()).sum::<u64>() * 1024
}
