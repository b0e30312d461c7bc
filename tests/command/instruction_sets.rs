//! `-march`, the flags of the extensions, and the attribute `target`.

use crate::project::Project;

#[test]
fn the_macros_of_an_instruction_set_are_clangs() {
    let project = Project::new(&[]);
    let macros = |compiler: &str, flags: &str| {
        project.run(&format!(
            "{compiler} -E -dM -x c++ /dev/null | sort > base
             {compiler} {flags} -E -dM -x c++ /dev/null | sort | comm -3 base -"
        ))
    };
    for flags in [
        "-march=x86-64-v3",
        "-march=znver4 -mno-avx512bw",
        "-march=sapphirerapids",
        "-msse4 -mno-popcnt -mcx16",
        "-mavx512vl -mfma -mbmi2 -mxop",
    ] {
        let ours = macros("cxxlift", flags);
        assert!(ours.contains("__SSE4_2__"), "{flags}");
        assert_eq!(ours, macros("clang++-22", flags), "{flags}");
    }
    let newest = macros("cxxlift", "-march=diamondrapids");
    assert!(
        newest.contains("__AVX10_1__")
            && !newest.contains("__AVX10_2__")
            && !newest.contains("__EGPR__")
    );
    project.refuses(
        "cxxlift -mavx10.2 -c -x c++ /dev/null",
        "cannot honour '-mavx10.2'",
    );
}

#[test]
fn code_uses_the_instruction_set_and_no_more() {
    let source = "int count(unsigned long x) { return __builtin_popcountl(x); }
        double fused(double a, double b) { return __builtin_fma(a, b, b) / a; }";
    let project = Project::new(&[("a.cpp", source)]);
    let code = |flags: &str| project.run(&format!("cxxlift -O1 {flags} -c a.cpp; objdump -d a.o"));
    let (baseline, newer) = (code(""), code("-march=haswell"));
    for mnemonic in ["\tpopcnt", "\tvfmadd", "\tvdivsd"] {
        assert!(
            newer.contains(mnemonic) && !baseline.contains(mnemonic),
            "{mnemonic}"
        );
    }
}

#[test]
fn a_function_is_not_inlined_into_one_with_fewer_instructions() {
    let source = r#"[[gnu::target("popcnt")]] static int count(unsigned x) { return __builtin_popcount(x); }
        extern "C" int plain(unsigned x) { return count(x) + 1; }
        extern "C" [[gnu::target("popcnt,avx")]] int richer(unsigned x) { return count(x) + 1; }"#;
    let project = Project::new(&[("a.cpp", source)]);
    let has_count = |name| {
        let code = project.run(&format!(
            "cxxlift -O1 -c a.cpp; objdump --disassemble={name} a.o"
        ));
        code.contains("\tpopcnt")
    };
    assert_eq!(["plain", "richer"].map(has_count), [false, true]);
}

#[test]
fn an_intrinsic_needs_its_instruction_set() {
    let source = "#include <immintrin.h>
        __m128i f(__m128i a) { return _mm_shuffle_epi8(a, a); }
        __m128i g(__m128i a) { return _mm_blend_epi16(a, a, 1); }";
    let project = Project::new(&[("a.cpp", source)]);
    project.refuses("cxxlift -c a.cpp", "a.cpp:2:39: error: '_mm_shuffle_epi8' must be inlined, and needs the instruction set 'ssse3'");
    project.refuses("cxxlift -mssse3 -c a.cpp", "a.cpp:3:39: error: cannot use the intrinsic 'pblendw128': it needs the instruction set 'sse4.1'");
    project.run("cxxlift -msse4.1 -c a.cpp");
}

/// g++ passes garbage here, and Clang refuses the calls that have a bare vector.
#[test]
fn functions_with_and_without_wide_registers_call_each_other() {
    let source = r#"
        using Wide = int __attribute__((vector_size(32)));
        struct Box { Wide v; [[gnu::target("avx2"), gnu::noinline]] virtual Wide plus(Wide w) { return v + w; } };
        struct Alone { Wide v; };
        [[gnu::noinline]] Wide plain(Wide v, int& calls) { return ++calls, v + 1; }
        [[gnu::target("avx2"), gnu::noinline]] Alone rich(char n, Wide v, int& calls, Alone alone) {
          if (n == 0) throw 7;
          return {plain(v, calls) * int(n) + alone.v};
        }
        int main() {
          int calls = 0;
          Box box;
          box.v = Wide{1, 2, 3, 4, 5, 6, 7, 8};
          Box* volatile pointer = &box;
          Alone result = rich(2, pointer->plus(box.v), calls, Alone{box.v});
          try { rich(0, box.v, calls, result); } catch (int more) { calls += more; }
          __builtin_printf("%d %d %d", result.v[0], result.v[7], calls);
        }"#;
    let project = Project::new(&[("a.cpp", source)]);
    for flags in ["-O0", "-O1", "--abi=clang"] {
        assert_eq!(
            project.run(&format!("cxxlift -w {flags} a.cpp; ./a.out")),
            "7 42 8"
        );
    }
}

/// This needs no processor with AVX-512.
#[test]
fn vectors_of_64_bytes_and_masks_are_in_their_registers() {
    let source = r#"
        using Wide = int __attribute__((vector_size(64)));
        struct Alone { Wide v; };
        Alone second(Wide, Alone b) { return b; }
        Wide masked(Wide a, unsigned short mask) {
          asm("vpabsd %0, %0%{%1%}" : "+v"(a) : "Yk"(mask));
          return a;
        }"#;
    let project = Project::new(&[("a.cpp", source)]);
    let code = project.run("cxxlift -O1 -mavx512f -c a.cpp; objdump -d a.o");
    assert!(code.contains("vmovups %zmm1,%zmm0"), "{code}");
    assert!(code.contains("vpabsd %zmm0,%zmm0{%k1}"), "{code}");
}

#[test]
fn a_debugger_sees_a_wide_vector_and_its_lines() {
    let source = "using Wide = int __attribute__((vector_size(32)));
        [[gnu::noinline]] void stop() { asm(\"nop\"); }
        [[gnu::noinline]] int last(Wide v) {
          Wide doubled = v + v;
          stop();
          return doubled[7] + doubled[0];
        }
        int main() { return last(Wide{1, 2, 3, 4, 5, 6, 7, 8}) - 18; }";
    let project = Project::new(&[("a.cpp", source)]);
    for level in ["-O0", "-O1"] {
        let session = project.run(&format!(
            "cxxlift -g {level} -mavx2 a.cpp
             gdb -nx -batch -ex 'break stop' -ex run -ex up -ex 'print doubled' a.out 2>&1"
        ));
        assert!(session.contains("a.cpp:5"), "{session}");
        assert!(
            session.contains("{2, 4, 6, 8, 10, 12, 14, 16}"),
            "{session}"
        );
    }
}
