//! Classes and functions.
//!
//! The model works out what overrides what, and the module defines the virtual tables, the copy and move
//! operations and, unless the class has a `drop`, the destructor.

use cxxlift_clang::lowering::Part;
use cxxlift_clang::lowering::model::{
    Class, ClassDefinition, ClassId, Error, Field, Function, FunctionId, FunctionKind,
    FunctionType, Name, Qualifiers, Result, TypeId, Unqualified, VirtualFunction, VirtualKind,
};

use super::{Code, Global};
use crate::syntax::{self, Expr};

impl Code<'_, '_> {
    pub(super) fn free_function(&mut self, function: &syntax::Function) -> Result<()> {
        let name = Name::new(self.namespace()?, unqualified(function));
        let declaration = Function::free(name, self.signature(function)?);
        let id = self.add_function(declaration)?;
        self.compiler.headers.expose(self.builder, id)?;
        self.add_global(&function.name);
        self.define(id, function)
    }

    pub(super) fn class(&mut self, class: &syntax::Class) -> Result<()> {
        let declaration =
            Class::new(Name::new(self.namespace()?, &*class.name)).with_location(self.location);
        let id = self.builder.model_mut().declare_class(declaration)?;
        // Spelling a class declares it to C++, so the types of its own members can name it.
        self.compiler.headers.spell(self.builder, id.ty())?;
        // Looking it up fails if the name is a keyword or a macro of C++.
        let name = self.add_global(&class.name);
        self.compiler.headers.find_class(self.builder, &name)?;

        let mut definition = ClassDefinition::new();
        for base in &class.bases {
            definition = definition.with_base(self.base(base)?);
        }
        for (name, ty) in &class.fields {
            definition = definition.with_field(Field::new(name, self.variable_type(ty)?));
        }

        // Every class has a constructor, and one with a virtual method has a virtual destructor.
        let is_polymorphic = class.methods.iter().any(|it| it.kind.is_virtual);
        let empty = |name: &str| syntax::Function {
            name: name.into(),
            body: Some(Vec::new()),
            ..Default::default()
        };
        let mut implied = vec![empty("init")];
        implied.extend(is_polymorphic.then(|| empty("drop")));
        implied.retain(|it| class.methods.iter().all(|own| own.kind.name != it.name));

        let mut methods = Vec::new();
        for method in &class.methods {
            methods.push((
                self.at(method.at, |code| code.method(id, &method.kind))?,
                &method.kind,
            ));
        }
        for method in &implied {
            methods.push((self.method(id, method)?, method));
        }
        for &(id, method) in &methods {
            if method.body.is_none() {
                definition =
                    definition.with_virtual(VirtualFunction::new(id).with_kind(VirtualKind::Pure));
            } else if method.is_virtual || (is_polymorphic && method.name == "drop") {
                definition = definition.with_virtual(id);
            }
        }
        self.builder.model_mut().define_class(id, definition)?;
        methods
            .into_iter()
            .try_for_each(|(id, method)| self.define(id, method))
    }

    fn base(&mut self, name: &syntax::Node<syntax::Name>) -> Result<ClassId> {
        let text = self.spell(&name.kind);
        self.at(name.at, |code| {
            code.compiler.headers.find_class(code.builder, &text)
        })
    }

    fn method(&mut self, class: ClassId, method: &syntax::Function) -> Result<FunctionId> {
        let ty = self.signature(method)?;
        self.add_function(match method.name.as_str() {
            "init" => Function::constructor(class, ty),
            "drop" if method.parameters.is_empty() && method.result.is_none() => {
                Function::destructor(class, None)
            }
            "drop" => return Err(Error::new("'drop' has no parameters and no result")),
            _ => Function::method(class, unqualified(method), ty),
        })
    }

    fn signature(&mut self, function: &syntax::Function) -> Result<TypeId> {
        let result = function
            .result
            .as_ref()
            .map_or(Ok(TypeId::VOID), |ty| self.ty(ty))?;
        let parameters = function.parameters.iter().map(|(_, ty)| self.ty(ty));
        let mut ty = FunctionType::new(result, parameters.collect::<Result<Vec<_>>>()?);
        if function.is_const {
            ty = ty.with_qualifiers(Qualifiers::CONST);
        }
        self.builder
            .model_mut()
            .intern(ty.with_noexcept(function.is_noexcept))
    }

    fn add_function(&mut self, function: Function) -> Result<FunctionId> {
        self.builder
            .model_mut()
            .add_function(function.with_location(self.location))
    }

    fn add_global(&mut self, name: &str) -> String {
        let qualified = format!("{}::{name}", self.compiler.namespace);
        self.compiler
            .globals
            .insert(name.to_owned(), Global::Exposed(qualified.clone()));
        qualified
    }

    /// Records a function's body with a builder of its own, while that of the entry waits.
    fn define(&mut self, id: FunctionId, function: &syntax::Function) -> Result<()> {
        let Some(body) = &function.body else {
            return Ok(());
        };
        let declaration = &self.builder.model()[id];
        let (kind, location) = (declaration.kind(), declaration.location());
        let mut builder = self.builder.module().define_function(id)?;
        builder.set_location(location);
        let mut code = Code {
            location,
            ..Code::new(self.compiler, &mut builder)
        };
        if kind != FunctionKind::Free {
            code.locals
                .push(("self".to_owned(), code.builder.this_object()?));
        }
        for (index, (name, _)) in function.parameters.iter().enumerate() {
            code.builder.name_parameter(index, name)?;
            code.locals
                .push((name.clone(), code.builder.parameter(index)?));
        }
        match kind {
            FunctionKind::Constructor(class) => code.initialise_parts(class, function)?,
            FunctionKind::Destructor(_) => code.builder.begin_destructor_body()?,
            _ => {}
        }
        code.block(body)?;
        builder.finish()
    }

    /// Constructs the bases and the fields. A field that is given no arguments is value-initialised.
    fn initialise_parts(&mut self, class: ClassId, constructor: &syntax::Function) -> Result<()> {
        let fields = self.builder.model().definition(class)?.fields().to_vec();
        let mut parts: Vec<(Part, &[Expr])> = Vec::new();
        for (name, arguments) in &constructor.initialisers {
            let part = match fields.iter().position(|it| name.kind == [it.name()]) {
                Some(index) => class.field(index as u32).into(),
                None => Part::Base(self.base(name)?),
            };
            parts.push((part, arguments));
        }
        for field in (0..fields.len() as u32).map(|index| Part::from(class.field(index))) {
            if parts.iter().all(|it| it.0 != field) {
                parts.push((field, &[]));
            }
        }
        let chosen: Vec<Part> = parts.iter().map(|it| it.0).collect();
        self.builder
            .begin_constructor_body_with(&chosen, |builder, part, place| {
                let (location, locals) = (self.location, self.locals.clone());
                let mut code = Code {
                    location,
                    locals,
                    ..Code::new(self.compiler, builder)
                };
                let arguments = parts
                    .iter()
                    .find(|it| it.0 == part)
                    .map_or(&[][..], |it| it.1);
                code.construct(place, arguments)
            })
    }
}

fn unqualified(function: &syntax::Function) -> Unqualified {
    function
        .operator
        .map_or(function.name.as_str().into(), Unqualified::Operator)
}
