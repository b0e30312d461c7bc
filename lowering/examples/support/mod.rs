//! What the examples share: printing from generated code, and linking and running it.

use std::error::Error;
use std::process::Command;

use cxxlift_lowering::model::{Function, FunctionType, Qualifiers, Result, TypeId};
use cxxlift_lowering::{Argument, Builder, Value};

/// Records a call of `printf`.
pub fn print(builder: &mut Builder, format: &str, values: &[Value]) -> Result<()> {
    let model = builder.model_mut();
    let character = model.qualified(TypeId::CHAR, Qualifiers::CONST)?;
    let text = model.pointer(character)?;
    let ty = model.intern(FunctionType::new(TypeId::INT, [text]).with_variadic(true))?;
    let printf = model.add_function(Function::extern_c("printf", ty))?;
    let mut arguments: Vec<Argument> = vec![builder.string(format)?.into()];
    arguments.extend(values.iter().copied().map(Argument::from));
    builder.call(printf, &arguments).map(drop)
}

/// Has a compiler make a program of these files, and gives what the program prints.
pub fn link_and_run(compiler: &str, files: &[(&str, &[u8])]) -> Result<String, Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let mut link = Command::new(compiler);
    for (name, bytes) in files {
        std::fs::write(folder.path().join(name), bytes)?;
        link.arg(name);
    }
    if !link.current_dir(&folder).status()?.success() {
        return Err(format!("{compiler} could not link the program").into());
    }
    let ran = Command::new(folder.path().join("a.out")).output()?;
    if !ran.status.success() {
        return Err(format!("the program failed: {ran:?}").into());
    }
    Ok(String::from_utf8(ran.stdout)?)
}
