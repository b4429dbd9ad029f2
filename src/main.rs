use std::process::ExitCode;

fn main() -> ExitCode {
    clockskew_exporter::cli::main()
}
