//! A front end other than Clang's gets debug information too, with or without notes.

use cxxlift_abi::{
    ClassDefinition, ClassNotes, Constant, Field, FieldNotes, Function, Location, Model, Name,
    Result, Spelling, TypeId, Variable,
};
use cxxlift_lowering::{DebugInfo, Module, Options, Output};

use crate::session::Session;

/// `struct Box { int size; } box = {7}; int main(int count) { int copy = count; return 0; }`
fn object() -> Result<Vec<u8>> {
    let mut module = Module::new(Options::new().with_debug_info(DebugInfo::Full));
    let model = module.model_mut();
    let file = model.add_file("toy.src");
    let line = |line| Some(Location::new(file, line, 1));
    let class = model.declare_class("Box")?;
    model.define_class(
        class,
        ClassDefinition::new().with_field(Field::new("size", TypeId::INT)),
    )?;
    let global = model.add_variable(Variable::new("box", class.ty()))?;
    let signature = model.function_type(TypeId::INT, [TypeId::INT])?;
    let main = model.add_function(Function::extern_c("main", signature).with_location(line(2)))?;
    let int = model.spell(TypeId::INT)?;
    let alias = model.spell(Spelling::Alias(Box::new(Name::from("Count")), int, None))?;
    module.define_variable(
        global,
        &Constant::Class(Vec::new(), vec![Constant::Integer(7)]),
    )?;

    let mut builder = module.define_function(main)?;
    builder.name_parameter(0, "count")?;
    builder.set_location(line(3));
    let (copy, count) = (builder.local(TypeId::INT)?, builder.argument(0)?);
    let named = builder.name_local(copy, "copy")?;
    builder.store(copy, count)?;
    builder.set_location(line(4));
    let zero = builder.integer(TypeId::INT, 0)?;
    builder.ret(zero)?;
    builder.finish()?;
    module.note_local(named, alias)?;
    Ok(module.emit(Output::Object)?.bytes().to_vec())
}

#[test]
fn gdb_reads_a_model_that_was_built_by_hand() -> Result<()> {
    let session = Session::new();
    std::fs::write(session.path("toy.o"), object()?).unwrap();
    session.run("cc", &["toy.o"]);
    let commands = [
        "break toy.src:4",
        "run",
        "info locals",
        "whatis copy",
        "print box",
    ];
    let answers = session.gdb(&commands).concat();
    for expected in [
        "main (count=1) at ./toy.src:4",
        "copy = 1",
        "type = Count",
        "= {size = 7}",
    ] {
        assert!(answers.contains(expected), "{answers}");
    }
    Ok(())
}

#[test]
fn notes_that_do_not_fit_are_errors() -> Result<()> {
    let (mut model, mut other) = (Model::default(), Model::default());
    let class = model.declare_class("Box")?;
    let refusal = |result: Result<()>| result.unwrap_err().message().to_owned();
    assert!(refusal(model.note_class(class, ClassNotes::new())).contains("incomplete"));
    model.define_class(class, ClassDefinition::new())?;

    let field = FieldNotes::new(model.spell(TypeId::INT)?);
    let notes = ClassNotes::new().with_fields([field]);
    assert!(refusal(model.note_class(class, notes)).contains("notes on 1 fields"));
    let outsider = model.add_variable(Variable::new("outsider", TypeId::INT))?;
    let notes = ClassNotes::new().with_variables([outsider]);
    assert!(refusal(model.note_class(class, notes)).contains("not a member"));
    assert!(refusal(model.note_type(other.spell(TypeId::INT)?)).contains("another module"));
    Ok(())
}
