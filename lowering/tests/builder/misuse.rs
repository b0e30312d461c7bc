//! Each misuse is an error that names its cause, and leaves no object.

use cxxlift_abi::{ClassDefinition, Field, Location, Model, Result, TypeId};
use cxxlift_lowering::{BinaryOp, Builder, Module, Options, Output, When};

use crate::support::define;

/// Checks that `int f(bool)` with this body is refused, with these words.
#[track_caller]
fn refused(words: &str, body: impl FnOnce(&mut Builder) -> Result<()>) {
    let mut module = Module::new(Options::new());
    let error = define(&mut module, "f", TypeId::INT, &[TypeId::BOOL], body).unwrap_err();
    assert!(error.message().contains(words), "{error}");
    assert!(module.emit(Output::Object).is_err());
}

fn return_zero(builder: &mut Builder) -> Result<()> {
    let zero = builder.integer(TypeId::INT, 0)?;
    builder.ret(zero)
}

#[test]
fn an_error_has_the_location_and_the_function() {
    let mut module = Module::new(Options::new());
    let file = module.model_mut().add_file("a.cpp");
    let error = define(&mut module, "f", TypeId::INT, &[], |builder| {
        builder.set_location(Some(Location::new(file, 3, 7)));
        let (a, b) = (
            builder.integer(TypeId::INT, 1)?,
            builder.integer(TypeId::LONG, 1)?,
        );
        builder.binary(BinaryOp::Add, a, b).map(drop)
    });
    let expected = "a.cpp:3:7: error: the second operand of Add: expected 'int', found 'long'; \
        `convert` converts it (in function 'f')";
    assert_eq!(error.unwrap_err().to_string(), expected);
}

#[test]
fn an_id_from_another_module() {
    let mut other = Model::default();
    let foreign = other.pointer(TypeId::INT).unwrap();
    refused("another module", |builder| builder.local(foreign).map(drop));
}

#[test]
fn a_value_from_another_function() {
    let mut stale = None;
    let first = define(
        &mut Module::new(Options::new()),
        "g",
        TypeId::VOID,
        &[],
        |builder| {
            stale = Some(builder.integer(TypeId::INT, 1)?);
            Ok(())
        },
    );
    first.unwrap();
    refused("another function", |builder| builder.ret(stale.unwrap()));
}

#[test]
fn blocks_left_open() {
    refused("not terminated", |_| Ok(()));
    refused("never started", |builder| {
        let nowhere = builder.new_block();
        builder.jump(nowhere)
    });
    refused("still open", |builder| {
        builder.open_scope();
        return_zero(builder)
    });
}

#[test]
fn a_jump_into_a_scope() {
    refused("a jump enters", |builder| {
        let inside = builder.new_block();
        builder.jump(inside)?;
        let scope = builder.open_scope();
        builder.begin_cleanup(scope, When::Always)?;
        builder.end_cleanup()?;
        builder.start_block(inside)?;
        builder.close_scope(scope)?;
        return_zero(builder)
    });
}

#[test]
fn a_value_from_one_branch_used_after_both() {
    refused("not well formed", |builder| {
        let (condition, then, after) = (
            builder.argument(0)?,
            builder.new_block(),
            builder.new_block(),
        );
        builder.branch(condition, then, after)?;
        builder.start_block(then)?;
        let value = builder.convert(condition, TypeId::INT)?;
        builder.start_block(after)?;
        builder.ret(value)
    });
}

#[test]
fn a_cleanup_cancelled_in_a_loop() {
    refused("round a loop", |builder| {
        builder.begin_cleanup(builder.scope(), When::Always)?;
        let (cleanup, again) = (builder.end_cleanup()?, builder.new_block());
        builder.start_block(again)?;
        builder.disarm(cleanup)?;
        builder.jump(again)
    });
}

#[test]
fn an_incomplete_or_oversized_local() {
    refused("incomplete", |builder| {
        let class = builder.model_mut().declare_class("S")?;
        builder.local(class.ty()).map(drop)
    });
    refused("large", |builder| {
        let huge = builder.model_mut().array(TypeId::LONG, u64::MAX / 2)?;
        builder.local(huge).map(drop)
    });
}

#[test]
fn a_frame_at_the_limit_and_beyond_it() {
    let emit = |size: u64| {
        let mut module = Module::new(Options::new());
        define(&mut module, "f", TypeId::VOID, &[], |builder| {
            let ty = builder.model_mut().array(TypeId::CHAR, size)?;
            let array = builder.local(ty)?;
            builder.zero_initialise(array)
        })?;
        module.emit(Output::Object).map(drop)
    };
    assert_eq!(emit(1_000_000_000), Ok(()));
    let error = emit(1 << 30).unwrap_err();
    assert!(error.message().contains("frame is too large"), "{error}");
}

#[test]
fn a_malformed_class() {
    let mut model = Model::default();
    let class = model.declare_class("S").unwrap();
    let own_base = model.define_class(class, ClassDefinition::new().with_base(class));
    assert_eq!(
        own_base.unwrap_err().message(),
        "class 'S' inherits from itself"
    );
    let field = Field::new("next", class.ty());
    let own_field = model.define_class(class, ClassDefinition::new().with_field(field));
    assert_eq!(
        own_field.unwrap_err().message(),
        "field 'S::next' of type 'S' has an incomplete type"
    );
}
