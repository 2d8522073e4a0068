//! Nothing here looks up a name or opens a connection.

use std::net::SocketAddr;
use std::sync::Arc;

use proptest::prelude::*;

use super::networks::special_kind;
use super::upstream::bypasses;
use super::*;
use crate::properties::{config, text_of};

fn at(authority: &str) -> Endpoint {
    Endpoint::of(&Url::parse(&format!("https://{authority}")).unwrap()).unwrap()
}

fn hosts(patterns: &[&str]) -> AllowedHosts {
    AllowedHosts::parse(&patterns.iter().map(|pattern| pattern.to_string()).collect::<Vec<_>>()).unwrap()
}

/// What is left of the addresses to which a name resolved.
fn permitted(networks: &[&str], addresses: &[&str]) -> Result<Vec<String>, String> {
    let allowed_networks = networks.iter().map(|network| network.parse().unwrap()).collect();
    let egress = Egress {
        rule: Some(DaemonRule { allowed_networks, ..Default::default() }),
        own_port: 4444,
        names: Names::default(),
    };
    let rules = Rules::new(Arc::new(egress), AllowedHosts::default(), None).unwrap();
    let kept = rules.permitted(&at("shop.test"), addresses.iter().map(|address| address.parse().unwrap()).collect());
    kept.map(|kept| kept.iter().map(SocketAddr::to_string).collect()).map_err(|failure| failure.to_string())
}

#[test]
fn addresses_have_their_kinds() {
    for (kind, addresses) in [
        (Some("loopback"), "127.0.0.1 127.255.255.255 ::1 ::ffff:127.0.0.1 64:ff9b::7f00:1 2002:7f00:1::"),
        (Some("private"), "10.0.0.0 10.255.255.255 172.16.0.0 172.31.255.255 192.168.1.1 fd00:ec2::254 fc00::"),
        (Some("private"), "::ffff:10.0.0.1 64:ff9b::192.168.0.1 2002:a00:1::1"),
        (Some("link-local"), "169.254.169.254 fe80::1 febf::1 ::ffff:a9fe:a9fe 64:ff9b::a9fe:a9fe"),
        (Some("carrier-grade NAT"), "100.64.0.0 100.100.100.200 100.127.255.255"),
        (Some("cloud metadata"), "168.63.129.16"),
        (Some("multicast"), "224.0.0.1 239.255.255.250 ff02::1"),
        (Some("reserved"), "0.0.0.0 0.1.2.3 192.0.0.192 198.19.0.1 203.0.113.9 240.0.0.1 255.255.255.255"),
        (Some("reserved"), ":: ::127.0.0.1 ::ffff:0:a00:1 64:ff9b:1::1 100::1 2001::1 2001:db8::1 fec0::1 5f00::1"),
        (None, "1.1.1.1 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 223.255.255.255"),
        (None, "2606:4700::1111 2001:4860::1 ::ffff:1.1.1.1 64:ff9b::101:101 2002:101:101::"),
    ] {
        for address in addresses.split(' ') {
            assert_eq!(special_kind(address.parse().unwrap()), kind, "{address}");
        }
    }
}

#[test]
fn networks_are_read_as_people_write_them() {
    for (typed, inside, outside) in [
        ("10.0.0.0/8", "::ffff:10.9.9.9", "11.0.0.0"),
        (" 10.1.2.3/16 ", "10.1.0.0", "10.2.0.0"),
        ("127.0.0.2", "127.0.0.2", "127.0.0.3"),
        ("0.0.0.0/0", "192.168.0.1", "::1"),
        ("::/0", "fd00::1", "::ffff:10.0.0.1"),
        ("[::1]", "::1", "::2"),
        ("::ffff:10.0.0.0/104", "10.1.1.1", "11.1.1.1"),
    ] {
        let network: Network = typed.parse().unwrap();
        assert_eq!(
            [inside, outside].map(|address| network.contains(address.parse().unwrap())),
            [true, false],
            "{typed}"
        );
    }
    for typed in ["", "localhost", "10.0.0.0/33", "::/129", "10.0.0/8", "10.0.0.0/", "10.0.0.0/-1"] {
        assert!(typed.parse::<Network>().is_err(), "{typed}");
    }
}

#[test]
fn a_network_is_written_with_its_own_address_and_in_ipv4_where_it_can_be() {
    for (typed, written) in [
        ("10.1.2.3 / 16", Some("10.1.2.3/16")),
        ("[fd00::1]/8", Some("fd00::1/8")),
        ("::ffff:10.0.0.1", Some("10.0.0.1/32")),
        ("::ffff:10.0.0.0/96", Some("10.0.0.0/0")),
        ("::ffff:10.0.0.0/95", None),
        ("::ffff:10.0.0.0/129", None),
        ("010.0.0.0/8", None),
        ("10.0.0.0/264", None),
    ] {
        assert_eq!(typed.parse::<Network>().ok().map(|network| network.to_string()).as_deref(), written, "{typed}");
    }
}

#[test]
fn only_the_permitted_addresses_of_a_name_are_kept() {
    let mixed = ["10.0.0.1:80", "1.1.1.1:80", "[::ffff:169.254.169.254]:80"];
    assert_eq!(permitted(&[], &mixed).unwrap(), ["1.1.1.1:80"]);
    assert_eq!(permitted(&["10.0.0.0/8"], &mixed).unwrap(), mixed[..2]);
}

#[test]
fn a_refusal_names_a_network_that_would_do() {
    for (addresses, network) in [
        (&["[fd00::1]:80", "10.0.0.1:80"][..], "10.0.0.1/32"),
        (&["[fd00::1]:80"], "fd00::1/128"),
        (&["[64:ff9b::a00:1]:80"], "10.0.0.1/32"),
    ] {
        assert!(permitted(&[], addresses).unwrap_err().contains(&format!("--allow-network {network} ")));
        assert!(permitted(&[network], addresses).is_ok());
    }
}

#[test]
fn no_network_opens_the_daemons_own_port() {
    for address in ["127.0.0.1:4444", "127.9.9.9:4444", "0.0.0.0:4444", "[::1]:4444", "[::ffff:127.0.0.1]:4444"] {
        assert!(permitted(&["0.0.0.0/0", "::/0"], &[address]).unwrap_err().contains("daemon itself"), "{address}");
    }
}

#[test]
fn patterns_match_what_people_mean() {
    for (pattern, allowed, refused) in [
        ("example.com", "example.com EXAMPLE.com.:8080", "www.example.com example.com.evil.test myexample.com"),
        (" Example.COM. ", "example.com", "example.org"),
        ("*.example.com", "a.example.com a.b.example.com.", "example.com aexample.com"),
        (".example.com:8443", "a.example.com:8443", "a.example.com"),
        ("localhost:3000", "localhost:3000", "localhost:3001 127.0.0.1:3000 a.localhost:3000"),
        ("https://ada:pw@example.com/a?b#c", "example.com example.com:80", "ada"),
        ("https://example.com:443/", "example.com", "example.com:80"),
        ("example.com/docs", "example.com", "docs"),
        ("bücher.example", "xn--bcher-kva.example BÜCHER.example", "bucher.example"),
        ("127.0.0.1", "127.0.0.1:9 2130706433 [::ffff:127.0.0.1]", "localhost 127.0.0.2"),
        ("::1", "[::1]:80", "[::2]"),
        ("[::1]:81", "[::1]:81", "[::1]:80"),
        ("192.0.2.0/24", "192.0.2.9", "192.0.3.9 example.com"),
        ("*:443", "example.com 192.0.2.9", "example.com:80"),
    ] {
        let hosts = hosts(&[pattern]);
        allowed.split(' ').for_each(|host| assert!(hosts.allows(&at(host)), "{pattern} should allow {host}"));
        refused.split(' ').for_each(|host| assert!(!hosts.allows(&at(host)), "{pattern} should refuse {host}"));
    }
}

#[test]
fn a_bad_pattern_is_refused_with_its_cause() {
    for (pattern, cause) in [
        ("", "is not a host"),
        ("*.", "is not a host"),
        ("a..b", "is not a host"),
        ("*.127.0.0.1", "is not a host"),
        ("file:///etc", "is not a host"),
        ("*example.com", "only as its first part"),
        ("example.*", "only as its first part"),
        ("a.com, b.com", "more than one host"),
        ("example.com:http", "port"),
        ("example.com:0", "port"),
        ("10.0.0.0/40", "is not a network"),
    ] {
        let message = AllowedHosts::parse(&[pattern.into()]).unwrap_err().message;
        assert!(message.contains(cause), "{pattern}: {message}");
    }
}

#[test]
fn any_pattern_is_refused_or_reads_back_the_same() {
    let parts = &["*", ".", ":", "/", "[", "]", "::", "://", "@", "a", "Ü", "1", "80", "127.0.0.1", "ffff", "%2e", " "];
    proptest!(config(20_000), |(typed in text_of(parts, 1..7))| {
        if let Ok(hosts) = AllowedHosts::parse(&[typed]) {
            prop_assert_eq!(AllowedHosts::parse(&hosts.written()).ok(), Some(hosts));
        }
    });
}

#[test]
fn a_list_includes_only_narrower_ones() {
    let wide = hosts(&["*.example.com", "localhost:3000", "10.0.0.0/8"]);
    assert!(wide.includes(&hosts(&["*.a.example.com", "b.example.com:80", "localhost:3000", "10.1.0.0/16"])));
    for other in [&[][..], &["*"], &["example.com"], &["*.com"], &["localhost"], &["10.0.0.0/7"]] {
        assert!(!wide.includes(&hosts(other)), "{other:?}");
    }
}

#[test]
fn bypass_entries_are_read_as_chrome_does() {
    for (entry, direct, proxied) in [
        ("example.com", "example.com:81", "a.example.com"),
        ("*example.com", "myexample.com", "example.org"),
        (".example.com", "a.example.com", "example.com"),
        ("a.*.example.*:81", "a.b.example.org:81", "a.b.example.org"),
        ("http://example.com", "example.com:80", "example.com:443"),
        ("10.0.0.0/8", "10.1.1.1", "11.1.1.1"),
        ("fd00::/8", "[fd00::1]", "[::1]"),
        ("[::1]:81", "[::1]:81", "[::1]"),
        ("<local>", "intranet", "example.com"),
    ] {
        assert_eq!([direct, proxied].map(|host| bypasses(entry, &at(host))), [true, false], "{entry}");
    }
}

#[test]
fn chromes_resolver_rules_are_followed() {
    let names = Names::new("MAP *.test 127.0.0.2, map a.example:443 [::1]:81, MAP * ~NOTFOUND, EXCLUDE b.test, what");
    let mapped = ["A.test", "a.example", "b.test", "a.example:80"].map(|host| names.map(&at(host)));
    assert_eq!(mapped, [Some(at("127.0.0.2")), Some(at("[::1]:81")), Some(at("b.test")), None]);
}
