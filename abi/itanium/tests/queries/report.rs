//! The functions in a report that is made without a parser.

use cxxlift_itanium::model::{
    ClassDefinition, Field, Function, Implementation, Inlining, Model, Name, Result, Scope, TypeId,
};
use cxxlift_itanium::{Abi, ListedFunction, Listing, ReportFormat};

#[test]
fn members_come_from_the_model_and_other_functions_from_the_listing() -> Result<()> {
    let mut model = Model::default();
    let (shape, later) = (model.declare_class("Shape")?, model.declare_class("Later")?);
    let nothing = model.function_type(TypeId::VOID, [])?;
    let measures = model.function_type(TypeId::LONG_DOUBLE, [TypeId::FLOAT])?;
    model.add_function(Function::constructor(shape, nothing).with_inlining(Inlining::Hint))?;
    let area = model.add_function(Function::method(shape, "area", measures))?;
    let gone = Function::method(shape, "gone", nothing);
    model.add_function(gone.with_implementation(Implementation::Deleted))?;
    model.add_function(Function::free(
        Name::new(Scope::Class(shape), "reset"),
        nothing,
    ))?;
    let definition = ClassDefinition::new().with_field(Field::new("sides", TypeId::INT));
    model.define_class(shape, definition.with_virtual(area))?;
    let [draw, defer] = [("draw", shape), ("defer", later)].map(|(name, class)| {
        let ty = model.function_type(TypeId::VOID, [class.ty()])?;
        model.add_function(Function::extern_c(name, ty))
    });

    let members = "
  functions
    Shape::Shape()  [inline, instantiated]
      _ZN5ShapeC1Ev (complete)
      _ZN5ShapeC2Ev (base)
        rdi               this
    Shape::area(float) -> long double  [virtual]
      _ZN5Shape4areaEf (slot 0)
        rdi               this
        xmm0              #1: float
        st0               result
    Shape::gone()  [deleted]
    Shape::reset()  [static]
      _ZN5Shape5resetEv
";
    let mut abi = Abi::default();
    let text = abi.report(&model, &[shape], ReportFormat::Text)?;
    assert!(text.ends_with(members), "{text}");

    let listing = Listing::new()
        .with_function(ListedFunction::from(draw?).with_parameter_names(["it"]))
        .with_function(defer?)
        .with_function(ListedFunction::undescribed("map(T)", "it is generic"));
    let others = "\
functions
  draw(Shape)
    draw
      address in rdi    it: Shape; the caller destroys it
  defer(Later)
    defer
      unknown           class 'Later' is incomplete
  map(T)  [not described: it is generic]
";
    assert_eq!(abi.report_on(&model, &listing, ReportFormat::Text)?, others);
    let foreign = Abi::default().report_on(&Model::default(), &listing, ReportFormat::Json);
    assert!(foreign.unwrap_err().message().contains("another module"));
    Ok(())
}
