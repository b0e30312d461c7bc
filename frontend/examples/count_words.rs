//! The tutorial of docs/front-ends.md: builds a function that uses `std::map`, and runs it.

use cxxlift_clang::lowering::model::{Error, Function};
use cxxlift_clang::lowering::{Options, When};
use cxxlift_clang::{Form, Headers};
use cxxlift_jit::Jit;

fn main() -> Result<(), Error> {
    // 1. Import the headers, and declare `int count(const char* word)`.
    let (mut headers, mut module) = Headers::new(["-std=c++20"], Options::new())?;
    headers.include(&mut module, "<map>")?;
    headers.include(&mut module, "<string>")?;
    let map = headers.find_type(&mut module, "std::map<std::string, int>")?;
    let signature = headers.find_type(&mut module, "int(const char*)")?;
    let count = Function::free("count", signature);
    let count = module.model_mut().add_function(count)?;

    // 2. Record its body: `std::map<std::string, int> seen; ++seen["to"]; ... return seen[word];`
    let mut builder = module.define_function(count)?;
    let seen = builder.local(map)?;
    headers.construct(&mut builder, seen, &[])?;
    builder.destroy_later(builder.scope(), seen, When::Always)?;
    for word in ["to", "be", "or", "not", "to", "be"] {
        let operands = [seen.into(), builder.string(word)?.into()];
        let entry = headers.evaluate(&mut builder, Form::Operator("[]"), &operands)?;
        headers.evaluate(&mut builder, Form::Operator("++"), &[entry])?;
    }
    let operands = [seen.into(), builder.argument(0)?.into()];
    let entry = headers.evaluate(&mut builder, Form::Operator("[]"), &operands)?;
    let result = entry.value(&mut builder)?;
    builder.ret(result)?;
    builder.finish()?;

    // 3. Load it into this process, and call it.
    let mut jit = Jit::new()?;
    unsafe { jit.load(&mut module)? };
    let count: unsafe extern "C-unwind" fn(*const i8) -> i32 = jit.function(&module, count)?;
    assert_eq!(jit.catch(|| unsafe { count(c"be".as_ptr()) })?, 2);
    println!("\"be\" occurs twice");
    Ok(())
}

#[test]
fn it_runs_and_is_what_the_documentation_shows() -> Result<(), Error> {
    let tutorial = include_str!("../../docs/front-ends.md");
    let (_, rest) = tutorial.split_once("```rust\n").unwrap();
    let (program, _) = rest.split_once("```").unwrap();
    assert!(program.contains("fn main") && include_str!("count_words.rs").contains(program));
    main()
}
