//! A real project: CMake builds Debian's copy of googletest, and its samples pass.

use crate::project::Project;

const SAMPLES: usize = 10;

fn samples_pass(level: &str, shared: &str) {
    let project = Project::new(&[]);
    project.messages(&format!(
        "cmake -S /usr/src/googletest -B . -G Ninja -DCMAKE_CXX_COMPILER=cxxlift -DCMAKE_CXX_FLAGS={level} \
            -DBUILD_SHARED_LIBS={shared} -DBUILD_GMOCK=OFF -Dgtest_build_samples=ON >&2
        cmake --build . --parallel 2 >&2"
    ));
    for sample in 1..=SAMPLES {
        let report = project.run(&format!("googletest/sample{sample}_unittest"));
        assert!(
            report.contains("[  PASSED  ]"),
            "sample {sample}:\n{report}"
        );
    }
}

#[test]
fn static_unoptimised() {
    samples_pass("-O0", "OFF");
}

#[test]
fn static_optimised() {
    samples_pass("-O1", "OFF");
}

#[test]
fn shared_unoptimised() {
    samples_pass("-O0", "ON");
}

#[test]
fn shared_optimised() {
    samples_pass("-O1", "ON");
}
