//! Fragments: small bodies that are spliced into someone else's Cranelift function, the host.
//!
//! `cxxlift-lowering` records such a body, and `cxxlift-embed` declares what it refers to.

use cranelift_codegen::entity::EntityRef;
use cranelift_codegen::ir::{self as clif, ExternalName};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cxxlift_abi::{Error, Linkage, Model, Result};
use cxxlift_ir::{
    self as ir, BlockId, Body, Definition, Mutability, Op, Program, SymbolKind, SymbolName,
};
use cxxlift_itanium::{Entity, ReferenceKind};

use super::frame::Frame;
use super::host::{Actions, Pad};
use super::name_of;
use super::survey::{Returns, Survey};
pub use super::translate::{HostName, clif_type};
use super::translate::{Import, Source, Translation, splice};
use crate::Options;
use crate::code::Target;

/// The module that a fragment was recorded in.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    /// The module's symbols.
    pub program: &'a Program,
    /// The module's declarations.
    pub model: &'a Model,
    /// The module's options.
    pub options: &'a Options,
}

/// A few operations, recorded and ready to be spliced.
pub struct Fragment {
    body: Body,
    survey: Survey,
    frame: Frame,
    imports: Vec<(Referent, Option<clif::Signature>)>,
    needs_tables: bool,
}

/// Something that a fragment refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Referent(pub(super) Target);

/// What the host's module must have for a [`Referent`].
pub struct Requirement {
    /// The symbol's name, or for something private a label that is unique in the module.
    pub name: String,
    /// Who sees the symbol.
    pub reach: Reach,
    /// What the symbol stands for.
    pub contents: Contents,
}

/// Who sees a symbol.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// Everyone sees the symbol, and another object defines it.
    Imported,
    /// Everyone sees the symbol, and any number of objects may define it, or none.
    Weak,
    /// Only this module sees the symbol.
    Private,
}

/// What a symbol stands for.
pub enum Contents {
    /// A function, with its code if the host must define it.
    Function(Option<Routine>),
    /// An object, with its image if the host must define it.
    Object(Option<Image>),
}

/// The code of a function that the host must define.
pub enum Routine {
    /// Machine code that refers to nothing.
    Bytes(Vec<u8>),
    /// The body of a function whose parameters and result are words, such as an implicit member.
    Words {
        /// The body, whose operands are the parameters.
        body: Box<Fragment>,
        /// The function's signature.
        signature: clif::Signature,
    },
}

/// The initial value of an object.
pub struct Image {
    /// All of the object's bytes.
    pub bytes: Vec<u8>,
    /// The object's alignment, in bytes.
    pub align: u64,
    /// Whether the object may be written.
    pub is_writable: bool,
    /// The position of each address in the object, with the target and the addend.
    pub addresses: Vec<(u32, Referent, i64)>,
}

impl Fragment {
    /// Prepares a body in core form, unless it does something that cannot be spliced.
    pub fn new(body: Body, module: Origin) -> Result<Self> {
        let mut fragment = Self {
            body,
            survey: Survey::default(),
            frame: Frame::default(),
            imports: Vec::new(),
            needs_tables: false,
        };
        (fragment.survey).compute(&fragment.body, ir::Traits::default(), module.program);
        fragment.check()?;
        fragment.frame.compute(
            &fragment.body,
            &fragment.survey,
            cxxlift_abi::Convention::SystemV,
        )?;
        fragment.rehearse(module);
        Ok(fragment)
    }

    fn check(&self) -> Result<()> {
        let refuse = |what: &str| Err(Error::new(format!("{what} cannot be embedded")));
        if self.survey.returns == Returns::Twice {
            return refuse("a call that returns twice");
        }
        for block in (self.survey.cfg.order().iter()).map(|&id| &self.body.blocks[id]) {
            for &inst in &block.insts {
                match self.body.op(inst) {
                    Op::ThreadLocal(_) => return refuse("a thread_local"),
                    Op::ThreadPointer => return refuse("the thread pointer"),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Splices the fragment into a scratch function, to find out what it refers to before the host's
    /// function is touched.
    fn rehearse(&mut self, module: Origin) {
        let (mut function, mut context) = (clif::Function::new(), FunctionBuilderContext::new());
        let mut builder = FunctionBuilder::new(&mut function, &mut context);
        let entry = builder.create_block();
        let arguments: Vec<clif::Value> = (self.body.blocks[BlockId::ENTRY].parameters.iter())
            .map(|&parameter| builder.append_block_param(entry, clif_type(self.body.ty(parameter))))
            .collect();
        builder.switch_to_block(entry);
        let mut state = Translation::default();
        splice(
            self.source(module),
            &mut builder,
            &mut state,
            &arguments,
            &[],
            None,
        );

        let referent = |import: &Import| match *import {
            Import::Symbol(target, _) => (Referent(target), None),
            Import::ThreadPointer => unreachable!("a thread_local is refused"),
        };
        let mut imports: Vec<_> = state.imports.iter().map(referent).collect();
        for callee in function.dfg.ext_funcs.values() {
            if let ExternalName::User(index) = callee.name {
                imports[index.index()].1 = Some(function.dfg.signatures[callee.signature].clone());
            }
        }
        let caught = state
            .handlers
            .iter()
            .flat_map(|it| it.types.iter().flatten());
        imports.extend(caught.map(|&info| (Referent(Target::Symbol(info)), None)));
        self.imports = imports;
        self.needs_tables = state.handlers.is_some();
    }

    /// Whether the fragment catches, cleans up after or forbids an exception, for which the host's
    /// function needs exception tables.
    pub fn needs_tables(&self) -> bool {
        self.needs_tables
    }

    fn source<'a>(&'a self, module: Origin<'a>) -> Source<'a> {
        Source {
            program: module.program,
            options: module.options,
            body: &self.body,
            survey: &self.survey,
            frame: &self.frame,
        }
    }

    /// Everything that the fragment refers to. Whatever it calls comes with the signature of the call.
    pub fn imports(&self) -> &[(Referent, Option<clif::Signature>)] {
        &self.imports
    }

    /// Emits the fragment at the builder's position, given a name for each of [`Self::imports`].
    /// An exception that leaves the fragment goes to `pad`, or else to the host's caller.
    pub fn splice(
        &self,
        module: Origin,
        builder: &mut FunctionBuilder,
        operands: &[clif::Value],
        names: &[HostName],
        actions: &mut Actions,
        pad: Option<&Pad>,
    ) -> Option<clif::Value> {
        let state = &mut Translation::default();
        state.handlers = actions.0.take();
        let result = splice(self.source(module), builder, state, operands, names, pad);
        actions.0 = state.handlers.take();
        result
    }
}

impl Referent {
    /// What the host's module must declare or define for this referent.
    pub fn requirement(self, module: Origin) -> Result<Requirement> {
        let (name, reach, contents) = match self.0 {
            Target::Runtime(name) => (name.to_owned(), Reach::Imported, Contents::Function(None)),
            Target::Stub(stub) => {
                let label = format!("{stub:?}").replace(|c: char| !c.is_alphanumeric(), "_");
                let code = Some(Routine::Bytes(stub.code().bytes));
                (label, Reach::Private, Contents::Function(code))
            }
            Target::Symbol(id) => {
                let symbol = &module.program.symbols[id];
                let name = name_of(symbol, module.model)?;
                // Each module has its own copy, since a linker could not merge it with another's.
                if let Some(routine) = routine(symbol, module)? {
                    return Ok(Requirement {
                        name: format!("{name}.{id:?}"),
                        reach: Reach::Private,
                        contents: Contents::Function(Some(routine)),
                    });
                }
                let (reach, contents) = provision(symbol)
                    .map_err(|cause| Error::new(format!("'{name}' cannot be embedded: {cause}")))?;
                match reach {
                    Reach::Private => (format!("{id:?}"), reach, contents),
                    _ => (name, reach, contents),
                }
            }
        };
        Ok(Requirement {
            name,
            reach,
            contents,
        })
    }
}

/// The code of a function that the module has defined by itself, if it takes and gives only words.
fn routine(symbol: &ir::Symbol, module: Origin) -> Result<Option<Routine>> {
    let Definition::Body(body) = &symbol.definition else {
        return Ok(None);
    };
    let own = &module.program.signatures[body.signature];
    let is_word = |(index, piece): (usize, &ir::Piece)| {
        let (register, byte) = (index as u8, 0);
        piece.ty == ir::Scalar::I64 && piece.home == ir::Home::Integer { register, byte }
    };
    let takes_words = (own.parameters.iter().enumerate())
        .all(|(index, it)| matches!(it, ir::Parameter::Piece(piece) if is_word((index, piece))));
    let gives_word = own.results.len() <= 1 && own.results.iter().enumerate().all(is_word);
    let is_member = matches!(symbol.name, SymbolName::Entity(Entity::Function(..)));
    if !(is_member && takes_words && gives_word) || own.is_variadic || own.has_result_address {
        return Ok(None);
    }
    let mut signature = clif::Signature::new(CallConv::SystemV);
    signature.params = vec![clif::AbiParam::new(clif::types::I64); own.parameters.len()];
    signature.returns = vec![clif::AbiParam::new(clif::types::I64); own.results.len()];
    let body = Box::new(Fragment::new(Body::clone(body), module)?);
    Ok(Some(Routine::Words { body, signature }))
}

fn provision(symbol: &ir::Symbol) -> Result<(Reach, Contents), &'static str> {
    let image = match (&symbol.definition, &symbol.name) {
        (_, SymbolName::Entity(Entity::ThreadWrapper(_))) => {
            return Err("it is for a thread_local");
        }
        (Definition::None, _) => None,
        (Definition::Data(data), _) => Some(image(symbol, data)?),
        _ => return Err("it is code, which an object of its own must hold"),
    };
    let reach = match (symbol.linkage, &image) {
        (Linkage::Internal, None) => return Err("it has internal linkage and no definition"),
        (Linkage::Internal, Some(_)) => Reach::Private,
        (Linkage::Weak, _) | (_, Some(_)) => Reach::Weak,
        (_, None) => Reach::Imported,
    };
    match symbol.kind {
        SymbolKind::Function => Ok((reach, Contents::Function(None))),
        _ => Ok((reach, Contents::Object(image))),
    }
}

fn image(symbol: &ir::Symbol, data: &ir::Data) -> Result<Image, &'static str> {
    let size = i32::try_from(data.size.get()).map_err(|_| "it is too large")?;
    let mut bytes = data.bytes.clone();
    bytes.resize(size as usize, 0);
    let addresses = data.relocations.iter().map(|relocation| {
        let target = Referent(Target::Symbol(relocation.target));
        (relocation.kind == ReferenceKind::Absolute)
            .then(|| {
                (
                    relocation.position.get() as u32,
                    target,
                    relocation.addend.get(),
                )
            })
            .ok_or("a Cranelift module cannot hold a relative virtual table")
    });
    Ok(Image {
        bytes,
        align: symbol.align.get(),
        is_writable: data.mutability == Mutability::Writable,
        addresses: addresses.collect::<Result<_, _>>()?,
    })
}
