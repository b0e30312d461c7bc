//! A signal ends the command, which first gives back what it holds.

use crate::project::Project;

/// Starts a command under a jobserver with one idle slot, and sends it a signal once something has
/// opened the pipe `a.cpp`. Gives its status, the slots that are then idle, and the files.
fn interrupt(command: &str, signal: &str) -> String {
    let project = Project::new(&[("b.cpp", "int main() {}")]);
    // A shell starts a background job with some signals ignored. Opening a pipe waits for a reader,
    // and writing to it fails once there is none.
    project.run(&format!(
        "mkfifo slots a.cpp; exec 7<> slots; printf + >&7; ulimit -c 0
        MAKEFLAGS=\"-j2 --jobserver-auth=fifo:$PWD/slots\" env --default-signal {command} &
        exec 8> a.cpp
        kill -{signal} $!
        wait $! 2> /dev/null || echo $?
        if (printf x >&8) 2> /dev/null; then echo a child is left; fi
        echo . >&7; head -n 1 <&7
        rm -f b.o; ls -A"
    ))
}

#[test]
fn tokens_children_and_temporary_files_are_dealt_with() {
    for (command, signal, status) in [
        ("cxxlift -c a.cpp b.cpp", "TERM", 143),
        ("cxxlift a.cpp b.cpp", "INT", 130),
        ("cxxlift a.cpp", "HUP", 129),
        ("cxxlift -c -x assembler-with-cpp a.cpp", "TERM", 143),
        ("cxxlift -c -x assembler a.cpp", "QUIT", 131),
    ] {
        let expected = format!("{status}\n+.\na.cpp\nb.cpp\nslots\n");
        assert_eq!(interrupt(command, signal), expected, "{command}");
    }
}

#[test]
fn a_signal_that_is_ignored_stays_so() {
    let script = "mkfifo a.cpp; env --ignore-signal=HUP cxxlift a.cpp &
        exec 8> a.cpp; kill -HUP $!
        echo 'int main() {}' >&8; exec 8>&-
        wait $!; ./a.out";
    Project::new(&[]).run(script);
}
