fn main() -> std::process::ExitCode {
    riskgate::main()
}
