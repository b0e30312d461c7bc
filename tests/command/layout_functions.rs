//! The functions in the reports of `--emit=layout`.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::project::Project;

const TYPES: &str = "struct Empty {};
struct Mixed { float a, b; int c; };
struct Floats3 { float a[3]; };
struct Longs { long a, b; };
struct Bytes3 { char a[3]; };
struct Bytes11 { char a[11]; };
struct Gappy { char a; short b; double c; };
struct Late { Empty a; int b; };
struct Bits { int a : 5; long b : 40; float c; };
union Either { float a; long b[2]; };
struct Large { long a[5]; };
struct Extended { long double a; };
struct alignas(32) Aligned { int a; };
struct __attribute__((packed)) Packed { char a; long b; };
struct Owner { Owner() = default; Owner(const Owner&); ~Owner(); long word; };
enum class Small : unsigned char {};
typedef float Vector __attribute__((vector_size(16)));
typedef int Mixed::*Field;
typedef void (Mixed::*Method)();
typedef _Complex float ComplexFloat;
typedef _Complex long double ComplexExtended;
struct Shared { virtual ~Shared(); long word; };
struct Thing : virtual Shared {
  Thing(Mixed, Owner, int);
  ~Thing();
  virtual Large grow(double, Large, short) const;
  Owner own(Owner, Empty, long);
  static Mixed make(Floats3, ...);
};
extern \"C\" char in_c(Longs);
float labelled(long double) asm(\"another_name\");
";

const PASSED: &str = "char,short,int,long,void*,__int128,float,double,double,long double,__float128,\
    Empty,Mixed,Floats3,Longs,Bytes3,Bytes11,Gappy,Late,Bits,Either,Large,Extended,Aligned,Packed,\
    Owner,Small,Vector,Field,Method,ComplexFloat,ComplexExtended";

fn report(project: &Project, arguments: &str) -> Value {
    let text = project.run(&format!(
        "cxxlift -w -std=c++20 --emit=layout-json {arguments}"
    ));
    serde_json::from_str(&text).unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn texts<'a>(all: &'a Value, field: &str) -> Vec<&'a str> {
    list(all)
        .iter()
        .map(|it| it[field].as_str().unwrap())
        .collect()
}

/// The declarations and the definitions of functions with random signatures.
fn random_functions(count: usize) -> (String, String) {
    let (types, mut random) = (
        Vec::from_iter(PASSED.split(',')),
        fastrand::Rng::with_seed(16),
    );
    let (mut declarations, mut definitions) = (String::new(), String::new());
    for index in 0..count {
        let result = types.get(index % (types.len() + 1)).unwrap_or(&"void");
        let names: Vec<String> = (0..random.usize(..14)).map(|at| format!("p{at}")).collect();
        let parameters =
            (names.iter()).map(|name| format!("{} {name}", random.choice(&types).unwrap()));
        let parameters = parameters.collect::<Vec<_>>().join(", ");
        let convention = if index % 7 == 6 {
            "[[gnu::ms_abi]]"
        } else {
            ""
        };
        let (head, names) = (
            format!("{convention} {result} f{index}({parameters})"),
            names.join(", "),
        );
        writeln!(declarations, "{head};").unwrap();
        writeln!(
            definitions,
            "{head} {{ expect({names}); return produce<{result}>(); }}"
        )
        .unwrap();
    }
    (declarations, definitions)
}

/// An expression for the address of a symbol, which the linker must find.
fn address(symbol: &Value) -> String {
    let symbol = symbol.as_str().unwrap();
    format!("({{ void **it; asm(\"lea {symbol}(%%rip), %0\" : \"=r\"(it)); it; }})")
}

/// Statements that call a variant of a function as the report describes it.
fn call(class: &Value, variant: &Value) -> String {
    let places = |value: &Value| {
        let place = |it: &Value| {
            let (name, stack) = (it["register"].as_str(), it["stack"].as_u64());
            let (name, stack) = (name.unwrap_or_default(), stack.unwrap_or_default());
            format!("{{{}, {}, {name:?}, {stack}}},", it["offset"], it["size"])
        };
        format!(
            "{{{}}}",
            list(&value["places"]).iter().map(place).collect::<String>()
        )
    };
    let (call, function) = (&variant["call"], address(&variant["symbol"]));
    let mut code = format!(
        "begin({}, {});\n",
        variant["symbol"], call["vector_registers"]
    );
    for argument in list(&call["arguments"]) {
        let start = match argument["role"].as_str().unwrap() {
            "result_address" => "put_pointer(result".to_owned(),
            "this" => "put_pointer(object".to_owned(),
            "vtt" => format!("put_pointer({}", address(&class["vtt"]["symbol"])),
            _ => format!(
                "put_parameter({}, {}",
                argument["size"],
                argument["passing"] == "address"
            ),
        };
        writeln!(code, "{start}, {});", places(argument)).unwrap();
    }
    if let Some(slot) = variant["slot"].as_u64() {
        let (table, point) = (
            address(&class["vtable"]["symbol"]),
            &class["vtable"]["tables"][0]["entry"],
        );
        writeln!(
            code,
            "require({table}[{point} + {slot}] == {function}, \"another slot\");"
        )
        .unwrap();
    }
    let (by_address, places) = (
        call["result"]["passing"] == "address",
        places(&call["result"]),
    );
    code + &format!("finish({function}, {by_address}, {places});\n")
}

#[test]
fn functions_that_gxx_builds_can_be_called_as_the_report_says() {
    const RANDOM: usize = 140;
    let (declarations, definitions) = random_functions(RANDOM);
    let project = Project::new(&[("calls.h", &(TYPES.to_owned() + &declarations))]);
    let report = report(&project, "calls.h");
    let thing = list(&report["classes"])
        .iter()
        .find(|it| it["name"] == "Thing")
        .unwrap();
    let functions = list(&report["functions"])
        .iter()
        .chain(list(&thing["functions"]));
    let variants = functions
        .filter(|it| it["is_inline"] == false)
        .flat_map(|it| list(&it["variants"]));
    let calls: Vec<String> = variants.map(|variant| call(thing, variant)).collect();
    assert_eq!(calls.len(), RANDOM + 10);

    let source = include_str!("layout_calls.cpp");
    let source = format!("{source}{definitions}int main() {{ {} }}", calls.concat());
    std::fs::write(project.path("calls.cpp"), source).unwrap();
    assert_eq!(
        project.run("g++ -std=c++20 -w -Wno-psabi calls.cpp && ./a.out"),
        ""
    );
}

#[test]
fn the_json_has_the_documented_fields() {
    let header = "struct T { ~T(); int n; };
struct S { S(const S&); protected: virtual T f(T copy, signed char) const noexcept = 0; };";
    let project = Project::new(&[("s.h", header)]);
    let register = |name: &str, size: u32| json!([{"offset": 0, "size": size, "register": name, "stack": null}]);
    let hidden = |role: &str, ty: &str, name: &str| {
        json!({
            "role": role, "name": null, "type": ty, "size": 8, "align": 8, "passing": "value",
            "places": register(name, 8), "extension": null, "destroyed_by": null,
        })
    };
    let call = json!({
        "arguments": [
            hidden("result_address", "T*", "rdi"),
            hidden("this", "S*", "rsi"),
            {
                "role": "parameter", "name": "copy", "type": "T", "size": 4, "align": 4,
                "passing": "address", "places": register("rdx", 8), "extension": null,
                "destroyed_by": "caller",
            },
            {
                "role": "parameter", "name": null, "type": "signed char", "size": 1, "align": 1,
                "passing": "value", "places": register("rcx", 1), "extension": "sign",
                "destroyed_by": null,
            },
        ],
        "result": {
            "type": "T", "size": 4, "align": 4, "passing": "address", "places": register("rax", 8),
            "extension": null,
        },
        "stack_size": 0, "stack_align": 16, "integer_registers": 4, "vector_registers": 0,
    });
    let expected = json!({
        "name": "S::f", "signature": "S::f(T, signed char) const", "result_type": "T",
        "kind": "method", "class": "S", "location": "s.h:2:46", "access": "protected",
        "linkage": "external", "convention": "sysv_abi", "is_inline": false, "is_virtual": true,
        "is_pure": true, "is_deleted": false, "is_static": false, "is_noexcept": true,
        "is_variadic": false, "is_implicit": false, "is_trivial": false,
        "variants": [{"variant": null, "symbol": "_ZNK1S1fE1Ta", "slot": 0, "call": call, "reason": null}],
    });
    assert_eq!(
        report(&project, "s.h")["classes"][1]["functions"][1],
        expected
    );
}

#[test]
fn who_destroys_an_argument_depends_on_the_dialect() {
    let project = Project::new(&[(
        "t.h",
        "struct [[clang::trivial_abi]] T { ~T(); int n; }; void f(T);",
    )]);
    for (dialect, expected) in [
        ("gcc", ["address", "caller"]),
        ("clang", ["value", "callee"]),
    ] {
        let report = report(&project, &format!("--abi={dialect} t.h"));
        let argument = &report["functions"][0]["variants"][0]["call"]["arguments"][0];
        assert_eq!([&argument["passing"], &argument["destroyed_by"]], expected);
    }
}

const ODD: &str = "struct Later;
template <class T> struct Holder { T value; };
template <class T> struct Box {
  auto get() { return T(); }
  void only_large() requires (sizeof(T) > 8);
  void fits() noexcept(sizeof(T) == 4);
  static int make() { return 1; }
  template <class U> void put(U);
  Box(const Box&) = delete;
  friend bool operator<(Box&, Box&) { return true; }
};
static_assert(sizeof(Box<int>));
void incomplete(Later);
Holder<Later> broken();
Holder<double> not_yet_instantiated();
auto undeduced();
template <class T> T twice(T x) { return x; }
extern template long twice(long);
consteval int early() { return 1; }
void __attribute__((vectorcall)) foreign(int);
static int hidden() { return twice(1); }
inline void everywhere() {}
void gone(int) = delete;
[[gnu::target_clones(\"default\", \"avx\")]] int cloned() { return 1; }
";

#[test]
fn what_cannot_be_described_has_its_reason() {
    let project = Project::new(&[("odd.h", ODD)]);
    let text = project.run("cxxlift -w -std=c++20 --emit=layout odd.h");
    let expected = "
  functions
    Box<int>::fits()  [noexcept]
      _ZN3BoxIiE4fitsEv
        rdi               this
    Box<int>::make() -> int  [static, inline]
      _ZN3BoxIiE4makeEv
        rax               result
    Box<int>::Box(Box<int> const&)  [deleted]
    Box<int>::operator=(Box<int> const&) -> Box<int>&  [implicit, trivial]
    Box<int>::~Box()  [implicit, trivial]
    Box<int>::get()  [not described: its result has not been deduced]
    Box<int>::put(U)  [not described: it is a template]

functions
  operator<(Box<int>&, Box<int>&) -> bool  [inline]
    _ZltR3BoxIiES1_
      rdi               #1: Box<int>&
      rsi               #2: Box<int>&
      rax               result
  incomplete(Later)
    _Z10incomplete5Later
      unknown           class 'Later' is incomplete
  broken() -> Holder<Later>
    _Z6brokenv
      unknown           class 'Holder<Later>' is incomplete
  not_yet_instantiated() -> Holder<double>
    _Z20not_yet_instantiatedv
      xmm0              result
  twice<long>(long) -> long  [instantiated]
    _Z5twiceIlET_S0_
      rdi               x: long
      rax               result
  hidden() -> int  [internal]
    _ZL6hiddenv
      rax               result
  everywhere()  [inline]
    _Z10everywherev
  gone(int)  [deleted]
  undeduced()  [not described: its result has not been deduced]
  twice(T)  [not described: it is a template]
  early()  [not described: it is consteval]
  foreign(int)  [not described: the attribute 'vectorcall' is not supported";
    assert!(text.contains(expected), "{text}");
    assert!(text.ends_with("cloned()  [not described: it has versions for several processors]\n"));

    let report = report(&project, "odd.h");
    assert_eq!(texts(&report["classes"], "name"), ["Box<int>"]);
    let undeduced = json!({
        "signature": "undeduced()", "location": "odd.h:16:6",
        "reason": "its result has not been deduced",
    });
    assert_eq!(report["undescribed_functions"][0], undeduced);
    let page = project.run("cxxlift -w -std=c++20 --emit=layout-html odd.h");
    for part in [
        "operator&lt;(Box&lt;int&gt;&amp;",
        "<dt>xmm0</dt><dd>result</dd>",
        "it is a template",
    ] {
        assert!(page.contains(part), "{part}");
    }
}

#[test]
fn functions_are_chosen_by_name() {
    let library = "namespace ui { inline namespace v1 {
          struct Button { Button(int); void draw(); void draw(int); operator ui::Button*(); };
          void draw(); void draw(long); Button& operator<<(Button&, int);
          namespace detail { struct Part {}; void paint(); } } }
        void draw(char);";
    let project = Project::new(&[
        ("ui.h", library),
        ("all.h", "#include \"ui.h\"\nvoid own();"),
    ]);
    let (draws, shift) = (
        ["ui::v1::draw()", "ui::v1::draw(long)"],
        "ui::v1::operator<<(ui::v1::Button&, int)",
    );
    let paint = "ui::v1::detail::paint()";
    for (flags, expected) in [
        ("", &["own()"][..]),
        ("--class=Button", &[]),
        ("--function=draw", &["draw(char)"]),
        ("--function ui::draw --function=v1::draw", &draws),
        ("--function='operator <<'", &[shift]),
        ("--function='ui::*'", &[draws[0], draws[1], shift, paint]),
        ("--function='detail::*'", &[paint]),
        (
            "--function=Button::draw",
            &["ui::v1::Button::draw()", "ui::v1::Button::draw(int)"],
        ),
        (
            "--function='Button::~Button'",
            &["ui::v1::Button::~Button()"],
        ),
    ] {
        let report = report(&project, &format!("{flags} all.h"));
        assert_eq!(
            texts(&report["functions"], "signature"),
            expected,
            "{flags}"
        );
    }
    let classes = &report(&project, "--class='ui::*' all.h")["classes"];
    assert_eq!(
        texts(classes, "name"),
        ["ui::v1::Button", "ui::v1::detail::Part"]
    );
    project.refuses(
        "cxxlift --emit=layout --function=Button::paint all.h",
        "no function is named 'Button::paint'",
    );
    project.refuses(
        "cxxlift --function=draw -c all.h",
        "'--function' needs '--emit=layout'",
    );
}

#[test]
fn the_library_exports_what_is_not_inline() {
    let project = Project::new(&[("s.h", "#include <string>\n#include <stdexcept>\n")]);
    let report = report(
        &project,
        "-std=c++17 --class=std::string --class=std::runtime_error s.h",
    );
    let exported = project.run("nm -D --defined-only $(g++ -print-file-name=libstdc++.so)");
    let functions = list(&report["classes"])
        .iter()
        .flat_map(|it| list(&it["functions"]));
    let variants = functions
        .filter(|it| it["is_inline"] == false)
        .flat_map(|it| list(&it["variants"]));
    let symbols: Vec<&str> = variants.map(|it| it["symbol"].as_str().unwrap()).collect();
    assert!(symbols.len() > 40, "{symbols:?}");
    for symbol in symbols {
        assert!(exported.contains(&format!(" {symbol}@")), "{symbol}");
    }
}

#[test]
fn a_header_of_c() {
    let project = Project::new(&[(
        "c.h",
        "struct S { int a; double b; }; struct S f(_Bool, ...);",
    )]);
    let text = project.run("cxxlift --emit=layout -x c c.h");
    let expected = "
functions
  f(bool, ...) -> S
    f
      rdi               #1: bool
      rax 0..4, xmm0 8..16  result
";
    assert!(text.ends_with(expected), "{text}");
}
