fn main() -> std::process::ExitCode {
    browserd::cli::mcp_main()
}
