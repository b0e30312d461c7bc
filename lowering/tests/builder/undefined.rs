//! The checks for undefined behaviour that operations make by themselves, for any front end.

use cxxlift_abi::{Checks, Location, Result, TypeId};
use cxxlift_lowering::{AtomicOp, BinaryOp, Builder, Level, Module, Options};

use crate::support::{define, dump, run_with};

/// Stands in for the runtime, and prints what the records say.
const MAIN: &str = r#"
#include <climits>
#include <cstdio>
struct Type { short kind, shape; char name[1]; };
struct Record { const char* file; unsigned line, column; Type* type; };
void say(const char* what, Record* it, const char* type) { std::printf("%s:%u:%u %s %s\n", it->file, it->line, it->column, what, type); }
extern "C" {
void __ubsan_handle_add_overflow(Record* it, long, long) { say("sum", it, it->type->name); }
void __ubsan_handle_type_mismatch_v1(Record* it, long) { say("address", it, it->type->name); }
void __ubsan_handle_float_cast_overflow(Record* it, long) { say("cast", it, it->type->name); }
void __ubsan_handle_pointer_overflow(Record* it, long, long) { say("offset", it, "-"); }
int f(char*, long, double);
}
int main() {
    alignas(4) static char bytes[16] = {};
    std::printf("%d\n", f(bytes, 1, 2.5));
    bytes[5] = 1;
    std::printf("%d\n", f(bytes + 1, 1, INT_MAX));
    f(bytes, LONG_MIN, -1e10);
}"#;

#[test]
fn operations_check_themselves() -> Result<()> {
    for level in [Level::O0, Level::O1] {
        let options = Options::new().with_level(level);
        let mut module = Module::new(options.with_checks(Checks::UNDEFINED));
        let (file, pointer) = (
            module.model_mut().add_file("f.lang"),
            module.model_mut().pointer(TypeId::INT)?,
        );
        // int f(int* p, long i, double x) { return p[i] + int(x); }
        define(
            &mut module,
            "f",
            TypeId::INT,
            &[pointer, TypeId::LONG, TypeId::DOUBLE],
            |builder| {
                let (p, i, x) = (
                    builder.argument(0)?,
                    builder.argument(1)?,
                    builder.argument(2)?,
                );
                builder.set_location(Some(Location::new(file, 3, 7)));
                let address = builder.offset_pointer(p, i)?;
                let element = builder.deref(address)?;
                let (a, b) = (builder.load(element)?, builder.convert(x, TypeId::INT)?);
                builder.set_location(Some(Location::new(file, 4, 1)));
                let sum = builder.binary(BinaryOp::Add, a, b)?;
                builder.ret(sum)
            },
        )?;
        let expected = "2\nf.lang:3:7 address 'int'\nf.lang:4:1 sum 'int'\n-2147483648\n\
                        f.lang:3:7 offset -\nf.lang:3:7 cast 'double'\n";
        assert_eq!(run_with(module, MAIN), expected);
    }
    Ok(())
}

#[test]
fn arithmetic_that_is_meant_to_wrap_is_not_checked() -> Result<()> {
    let mut module = Module::new(Options::new().with_checks(Checks::UNDEFINED));
    let record = |builder: &mut Builder| {
        let (a, cell) = (builder.argument(0)?, builder.local(TypeId::INT128)?);
        builder.checked(BinaryOp::Mul, a, a, TypeId::INT)?;
        builder.atomic_update(AtomicOp::Add, cell, a)?;
        let sum = builder.without_implicit_checks(|builder| builder.binary(BinaryOp::Add, a, a))?;
        builder.ret(sum)
    };
    define(&mut module, "f", TypeId::INT128, &[TypeId::INT128], record)?;
    assert!(!dump(module).contains("Check"));
    Ok(())
}
