//! Listing, disabling, dumping, timing and bisecting the optimiser's passes, and the IR as text.

use cxxlift_ir::text::{Names, parse, print};

use crate::project::Project;

/// Gives most passes something to do, and has most kinds of symbol and of call.
const PROGRAM: &str = r#"
extern "C" int printf(const char*, ...);
struct Big { long words[5]; };
struct Pair { char tag; float weight; };
struct A { virtual ~A() {} virtual int f() { return 1; } };
struct B { virtual ~B() {} virtual int g() { return 2; } };
struct C : A, virtual B { int g() override { return 3; } ~C() { printf("gone "); } };
thread_local int calls;
static int start = printf("start ");
template <class T> const T& least(const T& a, const T& b) { return b < a ? b : a; }
[[gnu::always_inline]] inline int twice(int x) { return 2 * x; }
[[gnu::noinline]] long double weigh(Big big, Pair pair) { return big.words[4] * (long double)pair.weight; }
[[gnu::noinline]] int sum(const int* items, int count, int scale) {
  int total = 0;
  for (int i = 0; i < count; ++i)
    if (items[i] > 0 && items[i] % 7) total += least(items[i], 50) * (scale * scale + 1) / 3;
  asm("" : "+r"(total));
  int step = 1;
  switch (scale) { case 0: step = 7; break; case 1: step = 3; break; case 3: step = 9; break; case 4: step = 4; }
  calls += step;
  return total;
}
int main() {
  int items[4];
  for (int i = 0; i < 4; ++i) items[i] = twice(i * 15 - 1);
  try {
    C c;
    throw static_cast<B&>(c).g() + sum(items, 4, 2);
  } catch (int caught) {
    printf("%d %Lg %d\n", caught, weigh({{0, 0, 0, 0, 6}}, {'x', 1.5f}), calls);
  }
}
"#;
const PRINTED: &str = "start gone 169 9 1\n";

fn project() -> Project {
    Project::new(&[("a.cpp", PROGRAM)])
}

fn passes() -> Vec<String> {
    let list = project().run("cxxlift --list-passes");
    let names = list
        .lines()
        .map(|line| line.split(' ').next().unwrap().to_owned());
    names.collect()
}

#[test]
fn a_program_is_right_without_any_one_pass_or_all() {
    let (project, passes) = (project(), passes());
    assert!(passes.iter().any(|pass| pass == "gvn"), "{passes:?}");
    for disabled in passes.iter().chain([&passes.join(",")]) {
        let script = format!("cxxlift -O2 --disable-pass={disabled} a.cpp; ./a.out");
        assert_eq!(project.run(&script), PRINTED, "{disabled}");
    }
}

#[test]
fn without_the_inliner_only_forced_calls_are_inlined() {
    let project = project();
    assert!(!project.run("cxxlift -O1 --emit=ir a.cpp").contains("least"));
    let text = project.run("cxxlift -O1 --emit=ir --disable-pass=inline a.cpp");
    assert!(text.contains("least") && !text.contains("twice"), "{text}");
}

#[test]
fn each_pass_can_be_dumped_and_is_timed() {
    let project = project();
    project.run("cxxlift -O2 -c a.cpp -o plain.o");
    let report = project.messages("cxxlift -O2 -c -ftime-report a.cpp");
    for pass in passes() {
        assert!(report.contains(&format!("\n  {pass} ")), "{report}");
        let dump = project.messages(&format!(
            "cxxlift -O2 -c --dump-after={pass} a.cpp; cmp a.o plain.o"
        ));
        assert!(
            dump.contains(&format!("; after {pass}\nfunction External @_Z3sumPKiii")),
            "{dump}"
        );
    }
}

#[test]
fn a_limit_names_the_last_run_and_keeps_the_program_right() {
    let project = project();
    let all = project.messages("cxxlift -O1 -c --pass-limit=1000000 a.cpp");
    let runs: u64 = all.split(' ').find_map(|word| word.parse().ok()).unwrap();
    for limit in [1, runs / 3, runs / 2, runs - 9, runs] {
        let log = project.messages(&format!("cxxlift -O1 --pass-limit={limit} a.cpp"));
        assert!(
            log.starts_with(&format!("; run {limit}, the last one allowed, is ")),
            "{log}"
        );
        assert_eq!(project.run("./a.out"), PRINTED, "{log}");
    }
}

#[test]
fn an_unknown_pass_is_refused() {
    project().refuses(
        "cxxlift -c --disable-pass=gvn,nonesuch a.cpp",
        "no pass 'nonesuch'",
    );
    project().refuses("cxxlift -c --dump-after= a.cpp", "no pass ''");
    project().refuses("cxxlift -c --pass-limit=many a.cpp", "expected a number");
}

#[test]
fn a_dump_can_be_read_back() {
    for level in ["-O0", "-Og", "-O1 -g"] {
        let text = project().run(&format!("cxxlift {level} --emit=ir a.cpp"));
        let program = parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        assert_eq!(print(&program, &Names::new(&program, |_| None)), text);
    }
}

#[test]
fn a_generator_that_its_caller_destroys_is_not_allocated() {
    let source = r#"
#include <coroutine>
namespace {
struct Count {
  struct promise_type {
    int value;
    Count get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(int next) { value = next; return {}; }
    void return_void() {}
    void unhandled_exception() { throw; }
  };
  std::coroutine_handle<promise_type> handle;
  ~Count() { handle.destroy(); }
};
Count count(int last) { for (int i = 0; i < last; ++i) co_yield i; }
}
int sum(int last) {
  int total = 0;
  for (Count each = count(last); each.handle.resume(), !each.handle.done();)
    total += each.handle.promise().value;
  return total;
}"#;
    let project = Project::new(&[("a.cpp", source)]);
    let text = |flags| project.run(&format!("cxxlift -std=c++20 {flags} --emit=ir a.cpp"));
    assert!(text("-O1").contains("Call @_Znwm"));
    assert!(!text("-O2").contains("Call"), "{}", text("-O2"));
}

#[test]
fn a_virtual_call_is_guessed_only_among_few_overriders() {
    let source = |classes: u32| {
        let class = |n| format!("struct C{n} : B {{ int get() {{ return 7000{n}; }} }} c{n};\n");
        let classes: String = (0..classes).map(class).collect();
        format!(
            "struct B {{ virtual int get() = 0; }};\n{classes}
             int sum(B **all) {{ int total = 0; while (*all) total += (*all++)->get(); return total; }}"
        )
    };
    let project = Project::new(&[("few.cpp", &source(2)), ("many.cpp", &source(4))]);
    let copies = |file| {
        let text = project.run(&format!("cxxlift -O2 --emit=ir {file}"));
        text.matches("70001:I32").count()
    };
    assert_eq!([copies("few.cpp"), copies("many.cpp")], [2, 1]);
}

#[test]
fn an_early_exit_sets_up_no_frame() {
    let source = "int slow(int);
        extern \"C\" ATTRIBUTE int get(int *cache, int key) {
          if (cache[key]) return cache[key];
          return cache[key] = slow(key);
        }";
    let project = Project::new(&[("a.cpp", source)]);
    let has_frame = |flags| {
        let script = format!("cxxlift -O2 {flags} -c a.cpp; objdump --disassemble=get a.o");
        project.run(&script).contains("%rsp")
    };
    assert!(!has_frame("-DATTRIBUTE="));
    assert!(has_frame("'-DATTRIBUTE=__attribute__((noinline))'"));
    assert!(has_frame("-DATTRIBUTE= -fno-optimize-sibling-calls"));
}
