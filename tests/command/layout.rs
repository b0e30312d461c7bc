//! `--emit=layout` and its forms.

use serde_json::{Value, json};

use crate::project::Project;

const DIAMOND: &str = "struct A { virtual void f(); char a; };
struct B : virtual A { void f() override; int b : 3; };
struct C : virtual A { virtual void g() = 0; };
struct D : B, C { void g() override; };
";

const TEMPLATES: &str = "#include <string>
#include <vector>
template <class T, class U = int> struct Box { T value; virtual void put(U&&) {} };
template <class T> struct Unused { T value; };
namespace outer { inline namespace v1 { struct Inner { struct Nested {}; }; } }
struct Inner { Box<const std::vector<int>&> first; Box<char*, long> second; union { int i; }; };
void f() { struct Local { std::string text; } local; [] {}(); }
";

fn classes(project: &Project, arguments: &str) -> Vec<Value> {
    let text = project.run(&format!("cxxlift -w --emit=layout-json {arguments}"));
    let report: Value = serde_json::from_str(&text).unwrap();
    report["classes"].as_array().unwrap().clone()
}

fn names(project: &Project, arguments: &str) -> Vec<String> {
    let name = |class: &Value| class["name"].as_str().unwrap().to_owned();
    classes(project, arguments).iter().map(name).collect()
}

#[test]
fn the_text_shows_parts_tables_and_symbols() {
    let expected = "\
struct B (d.cpp:2:8)
  size 32, align 8, dsize 25, nvsize 9, nvalign 8, padding 14; passed by address

  offset   size
       0      8  vtable pointer, to entry 3
     8:0     :3  b: int
     8:3     :5  padding
       9      7  padding
      16      9  virtual base A
      16      8    vtable pointer, to entry 7
      24      1    a: char
      25      7  padding

  vtable _ZTV1B
       0  vbase offset 16, to A
       1  offset to top 0
       2  type_info                                         _ZTI1B
      --> address point for B at offset 0
       3  [0] B::f()                                        _ZN1B1fEv
       4  vcall offset -16
       5  offset to top -16
       6  type_info                                         _ZTI1B
      --> address point for A at offset 16
       7  [0] thunk to B::f(), this by vtable[-24]          _ZTv0_n24_N1B1fEv

  VTT _ZTT1B
       0  _ZTV1B, entry 3
       1  _ZTV1B, entry 7

  symbols
    type_info            _ZTI1B
    type name            _ZTS1B
    vtable               _ZTV1B
    VTT                  _ZTT1B

  functions
    B::f()  [virtual]
      _ZN1B1fEv (slot 0)
        rdi               this
    B::B()  [implicit, inline, noexcept]
      _ZN1BC1Ev (complete)
        rdi               this
      _ZN1BC2Ev (base)
        rdi               this
        rsi               VTT
";
    let project = Project::new(&[("d.cpp", DIAMOND)]);
    let text = project.run("cxxlift --emit=layout --class=B d.cpp");
    assert_eq!(text[..expected.len()], *expected);
}

#[test]
fn the_json_has_the_documented_fields() {
    let project = Project::new(&[("d.cpp", DIAMOND)]);
    let all = classes(&project, "d.cpp");
    let (c, d) = (&all[2], &all[3]);
    assert_eq!((&c["is_abstract"], &d["size"]), (&json!(true), &json!(40)));
    let pure = json!({"kind": "pure", "slot": 0, "function": "C::g()"});
    assert_eq!(c["vtable"]["entries"][3], pure);
    let base = json!({
        "kind": "base", "name": "A", "is_virtual": true, "is_primary": false,
        "depth": 0, "offset": 24, "size": 9,
    });
    assert!(d["parts"].as_array().unwrap().contains(&base), "{d:#}");
    let thunk = json!({
        "kind": "thunk", "slot": 0, "function": "D::g()", "symbol": "_ZThn16_N1D1gEv",
        "this": {"fixed": -16, "from_vtable": null}, "result": {"fixed": 0, "from_vtable": null},
    });
    assert_eq!(d["vtable"]["entries"][8], thunk);
    let entry = json!({"symbol": "_ZTC1D0_1B", "entry": 3});
    assert_eq!(d["vtt"]["entries"][1], entry);
    assert_eq!(d["construction_vtables"][1]["symbol"], "_ZTC1D16_1C");
}

#[test]
fn flags_of_the_abi_change_the_report() {
    let project = Project::new(&[("d.cpp", DIAMOND)]);
    let flags = "-fno-rtti -fexperimental-relative-c++-abi-vtables";
    let vtable = &classes(&project, &format!("{flags} d.cpp"))[0]["vtable"];
    assert_eq!(vtable["entry_size"], 4);
    assert_eq!(vtable["entries"][1]["symbol"], Value::Null);
}

#[test]
fn the_classes_of_the_main_file_or_those_named() {
    const FIRST: &str = "Box<std::vector<int, std::allocator<int>> const&, int>";
    const SECOND: &str = "Box<char*, long>";
    const INNER: &str = "outer::v1::Inner";
    let project = Project::new(&[("t.cpp", TEMPLATES)]);
    let nested = "outer::v1::Inner::Nested";
    let all = [FIRST, SECOND, INNER, nested, "Inner", "f::Local"];
    assert_eq!(names(&project, "t.cpp"), all);
    let string = "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char>>";
    for (name, expected) in [
        ("Box", &[FIRST, SECOND][..]),
        ("Box<const std::vector<int> &>", &[FIRST]),
        (FIRST, &[FIRST]),
        ("Inner", &["Inner"]),
        ("outer::Inner", &[INNER]),
        ("Nested", &[nested]),
        ("std::string", &[string]),
    ] {
        assert_eq!(
            names(&project, &format!("--class='{name}' t.cpp")),
            expected
        );
    }
    let twice = "--class Local --class=::Inner --class=Local t.cpp";
    assert_eq!(names(&project, twice), ["f::Local", "Inner"]);
}

#[test]
fn a_header_is_reported_on_and_not_precompiled() {
    let project = Project::new(&[("s.h", "#pragma once\nstruct S { int n; };\n")]);
    let script = "cxxlift --emit=layout s.h -o report; head -1 report; ls";
    assert_eq!(project.run(script), "struct S (s.h:2:8)\nreport\ns.h\n");
}

#[test]
fn names_and_paths_stay_text() {
    let project = Project::new(&[("<b>\"é\" & co.cpp", TEMPLATES)]);
    let page = project.run("cxxlift -w --emit=layout-html --class=Box ./*.cpp");
    assert!(
        page.contains("Box&lt;char*, long&gt;::put(long&amp;&amp;)"),
        "{page}"
    );
    assert!(
        page.contains("&lt;b&gt;&quot;é&quot; &amp; co.cpp"),
        "{page}"
    );
    for forbidden in ["<b>", "<char", "<int", "<script", "src=", "url(", "://"] {
        assert!(!page.contains(forbidden), "{forbidden}");
    }
    let location = &classes(&project, "--class=Nested ./*.cpp")[0]["location"];
    assert_eq!(location, "./<b>\"é\" & co.cpp:5:63");
}

#[test]
fn the_page_has_an_arrow_for_each_pointer() {
    let project = Project::new(&[("d.cpp", DIAMOND)]);
    let page = project.run("cxxlift --emit=layout-html --class=D d.cpp");
    assert_eq!(page.matches("class=\"arrow\"").count(), 3);
}

#[test]
fn requests_that_cannot_be_met() {
    let project = Project::new(&[("t.cpp", TEMPLATES), ("d.cpp", DIAMOND)]);
    for (arguments, cause) in [
        (
            "--emit=layout --class=Unused t.cpp -o out",
            "t.cpp: error: no complete class is named 'Unused'",
        ),
        ("--class=A -c d.cpp", "'--class' needs '--emit=layout'"),
        ("--emit=layout-json d.cpp t.cpp", "takes one source"),
    ] {
        project.refuses(&format!("cxxlift -w {arguments}"), cause);
    }
}

/// g++ puts `flags` in the tail padding of `Header`, from C++20 on and until its version 16.
const PADDED: &str = "struct Header { Header() = default; int length; char kind; };
struct Message : Header { char flags; };
constexpr int folded = sizeof(Message);
struct Loose {
#pragma pack(push, 1)
  char c; int i; };
#pragma pack(pop)
";

const PADDED_USER: &str = "#include \"padded.h\"
struct Reply : Message { char status; };
static_assert(folded == SIZE && sizeof(Reply) == SIZE && sizeof(Loose) == LOOSE, \"layout\");
static_assert(__datasizeof(Header) == (SIZE == 8 ? 5 : 8), \"dsize\");
int size() { Reply reply; return sizeof reply; }
";

#[test]
fn the_parser_folds_the_targets_layout_in_every_kind_of_job() {
    let project = Project::new(&[("padded.h", PADDED), ("main.cpp", PADDED_USER)]);
    for (flags, size, loose) in [
        ("-std=c++20", 8, 5),
        ("-std=c++17", 12, 5),
        ("-std=c++20 -fabi-version=21", 12, 5),
        ("-std=c++20 --abi=clang", 12, 8),
    ] {
        let flags = format!("{flags} -w -DSIZE={size} -DLOOSE={loose}");
        project.run(&format!("cxxlift {flags} -fsyntax-only main.cpp"));
        let counts = project.messages(&format!("cxxlift {flags} --verify-abi -c main.cpp"));
        assert_eq!(counts.contains(" 0 intended"), size == 12, "{counts}");
        for usage in ["miss", "hit"] {
            let command = format!("cxxlift {flags} --header-cache=cache -ftime-report -c main.cpp");
            assert!(project.messages(&command).contains(usage), "{flags}");
        }
        project.run(&format!(
            "cxxlift {flags} -x c++-header padded.h -o made.pch && \
             sed 1d main.cpp > rest.cpp && cxxlift {flags} -include-pch made.pch -c rest.cpp"
        ));
        let report = classes(&project, &format!("{flags} --class=Message main.cpp"));
        assert_eq!(report[0]["size"], size);
    }
}
