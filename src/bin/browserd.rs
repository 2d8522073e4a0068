fn main() -> std::process::ExitCode {
    browserd::cli::main()
}
