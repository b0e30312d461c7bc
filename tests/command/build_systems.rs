//! The command under make, CMake, Meson, ccache, sccache and distcc.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command};
use std::time::Duration;

use crate::project::Project;

/// A library and a program that prints `42`, with one more file to say how to build them.
fn project(name: &str, text: &str) -> Project {
    Project::new(&[
        (
            "answer.h",
            "#pragma once\n#include <cstdio>\nint answer();\nconstexpr int bonus = 0;\n",
        ),
        (
            "answer.cpp",
            "#include \"answer.h\"\nint answer() { return 42 + bonus; }\n",
        ),
        (
            "main.cpp",
            "#include \"answer.h\"\nint main() { std::printf(\"%d\", answer()); }\n",
        ),
        (name, text),
    ])
}

/// Builds and runs the program, and again after a change that only a dependency file reveals.
#[track_caller]
fn builds_and_rebuilds(project: &Project, build: &str, program: &str) {
    for expected in ["42", "43"] {
        project.messages(build);
        assert_eq!(project.run(program), expected);
        project.run("sed -i 's/bonus = 0/bonus = 1/' answer.h");
    }
}

#[test]
fn make_in_parallel() {
    let rules =
        "CXXFLAGS = -O2 -Wall -MMD\nmain: main.o answer.o\n\t+$(CXX) $^ -o $@\n-include *.d\n";
    builds_and_rebuilds(
        &project("Makefile", rules),
        "make -j3 CXX=cxxlift",
        "./main",
    );
}

#[test]
fn cmake_with_a_precompiled_header() {
    let project = project(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.20)
        project(answer CXX)
        set(CMAKE_CXX_STANDARD 20)
        include(CheckCXXCompilerFlag)
        check_cxx_compiler_flag(-fsanitize=memory SANITIZES)
        if(SANITIZES OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8 OR NOT stdc++ IN_LIST CMAKE_CXX_IMPLICIT_LINK_LIBRARIES)
          message(FATAL_ERROR \"the compiler was misjudged\")
        endif()
        find_package(Threads REQUIRED)
        add_library(answer SHARED answer.cpp)
        target_precompile_headers(answer PRIVATE answer.h)
        add_executable(main main.cpp)
        target_link_libraries(main answer Threads::Threads)",
    );
    project.run(
        "cmake -B build -G Ninja -DCMAKE_CXX_COMPILER=cxxlift -DCMAKE_BUILD_TYPE=RelWithDebInfo",
    );
    builds_and_rebuilds(&project, "cmake --build build", "build/main");
}

#[test]
fn cmake_with_c_and_interprocedural_optimisation() {
    let build = "cmake_minimum_required(VERSION 3.20)
        project(answer C CXX)
        set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
        add_library(answer STATIC answer.c)
        add_executable(main main.cpp)
        target_link_libraries(main answer)";
    let project = Project::new(&[
        ("CMakeLists.txt", build),
        ("answer.c", "int answer(void) { return 42; }\n"),
        (
            "main.cpp",
            "extern \"C\" int answer();\nint main() { return answer() != 42; }\n",
        ),
    ]);
    project
        .run("CC=cxxlift-cc CXX=cxxlift cmake -B build -G Ninja; cmake --build build; build/main");
}

#[test]
fn meson() {
    let project = project(
        "meson.build",
        "project('answer', 'cpp', default_options: ['cpp_std=c++20', 'warning_level=3'])
        cpp = meson.get_compiler('cpp')
        assert(cpp.sizeof('long') == 8 and cpp.has_header('vector') and cpp.has_function('puts'))
        assert(cpp.has_argument('-Wshadow') and not cpp.has_argument('-Wno-such-warning'))
        answer = library('answer', 'answer.cpp', dependencies: [dependency('threads'), cpp.find_library('m')])
        executable('main', 'main.cpp', link_with: answer)",
    );
    project.run("CXX=cxxlift meson setup build");
    builds_and_rebuilds(&project, "meson compile -C build", "build/main");
}

#[test]
fn ccache_stores_and_finds_objects() {
    let script = "export CCACHE_DIR=$PWD/cache
        for round in 1 2; do rm -f *.o; for f in main answer; do ccache cxxlift -O1 -MMD -c $f.cpp; done; done
        cxxlift main.o answer.o; ./a.out
        ccache --print-stats | awk '/cache_hit/ { hits += $2 } END { print \"\", hits, \"hits\" }'";
    assert_eq!(project("unused", "").run(script), "42 2 hits\n");
}

#[test]
fn sccache_stores_and_finds_objects() {
    let port = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port();
    let script = format!(
        "export SCCACHE_DIR=$PWD/cache SCCACHE_SERVER_PORT={port} SCCACHE_CONF=$PWD/none
        sccache --start-server > /dev/null 2>&1; trap 'sccache --stop-server > /dev/null' EXIT
        for round in 1 2; do rm -f *.o; for f in main answer; do sccache cxxlift -O1 -c $f.cpp -o $f.o; done; done
        cxxlift main.o answer.o; ./a.out
        sccache --show-stats | awk '/^Cache hits  / {{ print \"\", $3, \"hits\" }}'"
    );
    assert_eq!(project("unused", "").run(&script), "42 2 hits\n");
}

/// A server that stops with the test.
struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn distcc_compiles_on_a_server() {
    // Run by root, the server becomes another user, who may not be able to reach the checkout.
    let project = project("commands", "");
    let compiler = project.path("cxxlift");
    fs::set_permissions(project.path("."), fs::Permissions::from_mode(0o755)).unwrap();
    project.run("install -m 755 \"$(command -v cxxlift)\" .; echo $PWD/cxxlift > commands");

    let address = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let server = Command::new("distccd")
        .args([
            "--daemon",
            "--no-detach",
            "--no-fork",
            "--log-stderr",
            "--log-level=error",
        ])
        .args([
            "--listen=127.0.0.1",
            "--allow=127.0.0.1",
            &format!("--port={}", address.port()),
        ])
        .env("DISTCC_CMDLIST", project.path("commands"))
        .spawn();
    let _server = Server(server.unwrap());
    let listening = (0..600).any(|_| {
        std::thread::sleep(Duration::from_millis(100));
        TcpStream::connect(address).is_ok()
    });
    assert!(listening, "distccd did not start");

    let script = format!(
        "export DISTCC_DIR=$PWD DISTCC_HOSTS={address} DISTCC_FALLBACK=0
        for f in main answer; do distcc {} -O1 -MD -c $f.cpp -o $f.o; done
        cxxlift main.o answer.o; ./a.out",
        compiler.display()
    );
    assert_eq!(project.run(&script), "42");
}
