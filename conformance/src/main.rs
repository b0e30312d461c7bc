//! The `cxxlift-conform` command.

fn main() -> std::process::ExitCode {
    cxxlift_conform::command(std::env::args_os().skip(1))
}
