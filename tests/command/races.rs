//! `-fsanitize=thread`. Each mode of `races/modes.cpp` has a comment with its report or its output.

use crate::project::Project;

const MODES: &str = include_str!("races/modes.cpp");
/// ThreadSanitizer may not start when addresses are widely randomised.
const RUN: &str =
    "TSAN_OPTIONS=atexit_sleep_ms=0 $(setarch -R echo setarch -R 2>/dev/null) ./a.out";

#[test]
fn races_are_reported_on_their_lines_and_ordered_accesses_are_not() {
    let project = Project::new(&[("a.cpp", MODES)]);
    for (level, linker) in [("-O0", "cxxlift"), ("-O1", "cxxlift"), ("-O1", "g++")] {
        project.run(&format!(
            "cxxlift -std=c++20 -g {level} -fsanitize=thread -c a.cpp
             {linker} -fsanitize=thread -rdynamic a.o"
        ));
        let mut count = 0;
        for (index, line) in MODES.lines().enumerate().skip(1) {
            let marks = line.split_once(" // ").and_then(|it| it.1.split_once(": "));
            let Some((name, wanted)) = marks else {
                continue;
            };
            let command = format!("{RUN} {name} {level} {linker}");
            if wanted.starts_with("data race") {
                let text = project.messages(&format!("! {command}"));
                assert!(text.contains(wanted), "{command}: {text}");
                assert!(text.contains(&format!("a.cpp:{}", index + 1)), "{text}");
                // A frame that an exception has left is in no later report.
                assert!(!text.contains("abandoned"), "{text}");
            } else {
                assert_eq!(project.run(&command).trim(), wanted, "{command}");
            }
            count += 1;
        }
        assert_eq!(count, MODES.matches("\nMODE(").count());
    }
}
