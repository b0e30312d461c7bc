//! What the symbols of loaded objects come to stand for.

use cxxlift_jit::Jit;
use cxxlift_jit::lowering::model::{Function, Linkage, Result, TypeId};

use crate::support::*;

#[test]
fn the_runtime_and_what_static_archives_hold_are_found() -> Result<()> {
    let mut jit = Jit::new()?;
    let source = r#"
        extern "C" double cbrt(double);
        struct Wide { long a, b, c; };
        Wide wide = {1, 2, 3};
        volatile double cube = 27;
        volatile __int128 big = 40;
        int sum() {
            Wide copy;
            __atomic_load(&wide, &copy, __ATOMIC_SEQ_CST);
            int* volatile heap = new int(500);
            int total = *heap + big / (big / 10) + int(cbrt(cube) + .5) + 1000 * copy.b;
            delete heap;
            return total + 10000 * !!__builtin_cpu_supports("sse2");
        }"#;
    load(&mut jit, source)?;
    assert_eq!(call(&jit, "sum"), 12513);
    Ok(())
}

#[test]
fn inline_definitions_are_shared_with_libraries_and_earlier_loads() -> Result<()> {
    let header = "#include <typeinfo>
        inline int tick() { static int count; return ++count; }
        struct Shape { virtual ~Shape() {} };
        const void* type_in_library(); const void* table_in_library(); int tick_in_library();";
    let library = "const void* type_in_library() { return &typeid(Shape); }
        const void* table_in_library() { static Shape shape; return *(void**)&shape; }
        int tick_in_library() { return tick(); }";
    let first = "inline int own() { static int count; return ++count; }
        int first() { return 10 * tick() + own(); }
        int same() {
            static Shape shape;
            return type_in_library() == &typeid(Shape) && table_in_library() == *(void**)&shape;
        }";
    let second = "inline int own() { static int count; return ++count; }
        int second() { return 10 * tick() + own(); }";
    let mut jit = Jit::new()?;
    add_library(&mut jit, &[header, library].concat());
    load(&mut jit, &[header, first].concat())?;
    load(&mut jit, &[header, second].concat())?;
    let results = ["first", "_Z15tick_in_libraryv", "second", "same"].map(|name| call(&jit, name));
    assert_eq!(results, [11, 2, 32, 1]);
    Ok(())
}

#[test]
fn an_inline_variable_is_not_taken_for_the_c_librarys_of_its_name() -> Result<()> {
    let mut jit = Jit::new()?;
    load(
        &mut jit,
        "inline int index = 1, y1 = 20, daylight = 300; int sum() { return index + y1 + daylight; }",
    )?;
    assert_eq!(call(&jit, "sum"), 321);
    Ok(())
}

#[test]
fn a_library_is_named_as_for_a_linker_and_belongs_to_one_jit() -> Result<()> {
    let (mut jit, other) = (Jit::new()?, Jit::new()?);
    for name in ["m", "pthread", "z", "libz.so.1"] {
        unsafe { jit.add_library(name)? };
    }
    assert!(jit.address("zlibVersion").is_ok());
    assert!(other.address("zlibVersion").is_err());
    Ok(())
}

#[test]
fn a_module_can_ask_for_its_library() {
    at_each_level(|jit, module| {
        let ty = module.model_mut().function_type(TypeId::INT, [])?;
        let flags = module
            .model_mut()
            .add_function(Function::extern_c("zlibCompileFlags", ty))?;
        module.request_library("z");
        assert_ne!(evaluate(jit, module, |it| it.call(flags, &[]))?, 0);
        Ok(())
    });
}

#[test]
fn weak_symbols_give_way_or_are_null() -> Result<()> {
    let weak = object(
        "#define WEAK __attribute__((weak))
         WEAK int choice() { return 1; }
         WEAK int absent(); extern WEAK int nowhere;
         __attribute__((common)) int shared;
         int chosen() { return choice() + shared; }
         int nulls() { return !absent + !&nowhere; }",
    );
    let strong = object("int choice() { return 2; } int shared = 10;");
    for (loads, expected) in [
        (&[&[&*weak][..]][..], 1),
        (&[&[&weak, &strong]], 12),
        (&[&[&strong], &[&weak]], 12),
    ] {
        let mut jit = Jit::new()?;
        for objects in loads {
            unsafe { jit.load_objects(objects)? };
        }
        assert_eq!([call(&jit, "chosen"), call(&jit, "nulls")], [expected, 2]);
    }
    let mut jit = Jit::new()?;
    unsafe { jit.load_object(&weak)? };
    assert!(refusal(unsafe { jit.load_object(&strong) }).contains("is in use already"));
    Ok(())
}

#[test]
fn an_indirect_function_is_resolved_once_and_has_one_address() -> Result<()> {
    let journal = Journal::default();
    let mut jit = journal.jit();
    let source = r#"
        static int seven() { return 7; }
        extern "C" void* pick() { note(1); return (void*)seven; }
        int best() __attribute__((ifunc("pick")));
        int (*stored)() = best;
        int early = best();"#;
    load(&mut jit, source)?;
    load(
        &mut jit,
        "int best(); extern int early, (*stored)(); int check() { return best() + early + (stored == best); }",
    )?;
    assert_eq!((call(&jit, "check"), journal.take()), (15, vec![1]));
    Ok(())
}

#[test]
fn a_part_can_hold_an_internal_indirect_function() {
    at_each_level(|jit, module| {
        let [seven, best] =
            ["seven", "best"].map(|it| declare(module, it, Linkage::Internal).unwrap());
        define(module, seven, |it| it.integer(TypeId::INT, 7))?;
        let ty = module.model_mut().function_type(TypeId::VOID_POINTER, [])?;
        let pick = module
            .model_mut()
            .add_function(Function::free("pick", ty))?;
        define(module, pick, |it| it.function_pointer(seven))?;
        module.define_indirect_function(best, pick)?;
        unsafe { jit.load(module)? };
        assert_eq!(evaluate(jit, module, |it| it.call(best, &[]))?, 7);
        Ok(())
    });
}

#[test]
fn a_named_section_has_bounds_and_alignment_is_kept() -> Result<()> {
    let first = object(
        r#"__attribute__((section("items"), used)) static int a = 1;
           alignas(16384) char aligned[3] = {1};
           char large[40 << 20];
           extern int __start_items[], __stop_items[];
           int total() { int sum = large[sizeof large - 1]++; for (int* it = __start_items; it != __stop_items; ++it) sum += *it; return sum; }"#,
    );
    let second =
        object(r#"int other = 100; __attribute__((section("items"), used)) static int b = 2;"#);
    let mut jit = Jit::new()?;
    unsafe { jit.load_objects(&[&first, &second])? };
    assert_eq!(call(&jit, "total"), 3);
    assert_eq!(jit.address("aligned")? as usize % 16384, 0);
    Ok(())
}

#[test]
fn no_page_is_writable_and_executable() -> Result<()> {
    let mut jit = Jit::new()?;
    load(
        &mut jit,
        "int code() { return 0; } int data = 1; extern int* const relocated = &data; extern const int constant = 1;",
    )?;
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let access = |name: &str| {
        let address = jit.address(name).unwrap() as usize;
        maps.lines().find_map(|line| {
            let (range, rest) = line.split_once(' ')?;
            let (start, end) = range.split_once('-')?;
            let [start, end] = [start, end].map(|it| usize::from_str_radix(it, 16).unwrap());
            (start..end).contains(&address).then_some(&rest[..3])
        })
    };
    let found = ["code", "atexit", "data", "relocated", "constant"].map(|it| access(it).unwrap());
    assert_eq!(found, ["r-x", "r-x", "rw-", "r--", "r--"]);
    Ok(())
}
