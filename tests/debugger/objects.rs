//! What the debug sections must be like, and what they must leave alone.

use crate::session::{CXXLIFT, LEVELS, Session, fixture};
use crate::transcript::matches;

#[track_caller]
fn verify(session: &Session, file: &str) {
    let report = session.run("llvm-dwarfdump-22", &["--verify", file]);
    assert!(report.ends_with("No errors.\n"), "{report}");
}

#[test]
fn debug_information_changes_no_code_or_data() {
    let session = Session::new();
    for name in [
        "types",
        "locals",
        "library",
        "values",
        "coroutine",
        "unwinding",
    ] {
        let source = fixture(&format!("debugging/{name}.cpp"));
        for level in LEVELS {
            let loaded = ["-g0", "-gline-tables-only", "-g"].map(|flag| {
                session.run(
                    CXXLIFT,
                    &[
                        "-std=c++20",
                        "-w",
                        level,
                        flag,
                        "-Wl,--build-id=none",
                        &source,
                    ],
                );
                if flag != "-g0" {
                    verify(&session, "a.out");
                }
                session.run("objcopy", &["-O", "binary", "a.out", "image"]);
                std::fs::read(session.path("image")).unwrap()
            });
            assert!(
                loaded.iter().all(|image| *image == loaded[0]),
                "{name} at {level}"
            );
        }
    }
}

#[test]
fn it_is_the_same_for_any_number_of_jobs() {
    let [serial, parallel] = ["--jobs=1", "--jobs=3"].map(|jobs| {
        let session = Session::of(
            "library",
            &["-O1", "-g", "-c", "-fdebug-compilation-dir=.", jobs],
        );
        std::fs::read(session.path("library.o")).unwrap()
    });
    assert!(serial == parallel);
}

/// The linker keeps the first copy of each inline function, so ours are dropped.
#[test]
fn it_stays_valid_when_functions_are_dropped() {
    let session = Session::new();
    let [a, b] = ["a", "b"].map(|half| fixture(&format!("linkage/one_definition/{half}.cpp")));
    session.run("g++", &["-std=c++20", "-w", "-g", "-c", &a]);
    for level in LEVELS {
        session.run(CXXLIFT, &["-std=c++20", "-w", "-g", level, "-c", &b]);
        for linker in ["-fuse-ld=bfd", "-fuse-ld=lld"] {
            session.run(CXXLIFT, &["a.o", "b.o", "-B/usr/lib/llvm-22/bin", linker]);
            verify(&session, "a.out");
        }
    }
}

#[test]
fn line_tables_give_frames_and_nothing_else() {
    for level in LEVELS {
        let session = Session::of("inlined", &[level, "-gline-tables-only"]);
        let backtrace = &session.gdb(&["break stop", "run", "backtrace"])[2];
        let frames = [
            "#1 *apply* at *inlined.cpp:12",
            "#2 *twice<int>* at *:19",
            "#3 *outer* at *:24",
        ];
        for frame in frames {
            assert!(
                backtrace.lines().any(|line| matches(frame, line)),
                "{level}\n{backtrace}"
            );
        }
        let entries = session.run("llvm-dwarfdump-22", &["a.out"]);
        assert!(entries.contains("version = 0x0005"));
        assert!(!entries.contains("DW_AT_type"), "{entries}");
    }
}

#[test]
fn the_last_debug_flag_wins() {
    let has_debug_info = |flags: &[&str]| {
        let session = Session::of("inlined", &[flags, &["-c"]].concat());
        session
            .run("readelf", &["-SW", "inlined.o"])
            .contains(".debug_info")
    };
    assert!(!has_debug_info(&[]));
    assert!(!has_debug_info(&["-g", "-g0"]));
    assert!(has_debug_info(&["-g0", "-ggdb3"]));
    assert!(has_debug_info(&["-gdwarf-5"]));
}

#[test]
fn prefix_maps_make_objects_independent_of_their_place() {
    let [here, there] = [(); 2].map(|()| {
        let session = Session::new();
        let (folder, source) = (
            session.path("").canonicalize().unwrap(),
            session.path("main.cpp"),
        );
        std::fs::write(&source, "const char* file = __FILE__;\nint main() {}\n").unwrap();
        let (map, source) = (
            format!("-ffile-prefix-map={}=/src", folder.display()),
            folder.join("main.cpp"),
        );
        session.run(CXXLIFT, &["-g", "-c", &map, source.to_str().unwrap()]);
        let entries = session.run("llvm-dwarfdump-22", &["main.o"]);
        assert!(
            entries.contains("(\"/src/main.cpp\")") && entries.contains("(\"/src\")"),
            "{entries}"
        );
        std::fs::read(session.path("main.o")).unwrap()
    });
    assert!(here == there);
}
