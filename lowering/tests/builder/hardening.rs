//! Hardening, as the options give it to any front end.

use cxxlift_abi::{Result, Type, TypeId};
use cxxlift_lowering::{ControlFlowProtection, Fill, Level, Module, Options, StackProtector};

use crate::support::{define, run_with};

const MAIN: &str = r#"
#include <cstdio>
#include <cstdlib>
#include <cstring>
extern "C" void with_buffer(void (*)(char*));
extern "C" void __stack_chk_fail() { std::puts("smashed"); std::exit(0); }
int main() {
  std::printf("%d\n", !std::memcmp((void*)with_buffer, "\xf3\x0f\x1e\xfa", 4));
  with_buffer([](char* text) { std::printf("%hhx %hhx\n", text[0], text[15]); });
  with_buffer([](char* text) { std::memset(text, 'x', 18); });
}"#;

#[test]
fn a_local_is_filled_and_guarded() -> Result<()> {
    for level in [Level::O0, Level::O1] {
        let options = Options::new()
            .with_level(level)
            .with_stack_protector(StackProtector::Buffers)
            .with_control_flow_protection(ControlFlowProtection::Full)
            .with_fill(Fill::Pattern);
        let mut module = Module::new(options);
        let model = module.model_mut();
        let buffer = model.intern(Type::Array(TypeId::CHAR, Some(16)))?;
        let pointer = model.pointer(buffer)?;
        let user = model.function_type(TypeId::VOID, [pointer])?;
        let user = model.pointer(user)?;
        define(
            &mut module,
            "with_buffer",
            TypeId::VOID,
            &[user],
            |builder| {
                let (text, user) = (builder.local(buffer)?, builder.argument(0)?);
                let text = builder.address_of(text)?;
                builder
                    .call(cxxlift_lowering::Callee::Pointer(user), &[text.into()])
                    .map(drop)
            },
        )?;
        assert_eq!(run_with(module, MAIN), "1\naa aa\nsmashed\n");
    }
    Ok(())
}
