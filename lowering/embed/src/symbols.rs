//! Declares in the user's module what a fragment refers to, and defines what nothing else will.
//!
//! Everything is found again by name, so nothing here is tied to one module.

use std::collections::{HashMap, HashSet};

use cranelift_codegen::ir::{
    AbiParam, ExtFuncData, ExternalName, FuncRef, Function, Signature, UserExternalName, types,
};
use cranelift_codegen::isa::CallConv;
use cranelift_module::{
    DataDescription, DataId, FuncId, FuncOrDataId, Linkage, Module, ModuleError,
};
use cxxlift_backend::fragment::{
    Contents, Fragment, HostName, Image, Reach, Referent, Requirement, Routine,
};

use crate::Embedder;
use crate::model::{Error, Result};

/// The namespaces in which a Cranelift module numbers its symbols.
const FUNCTIONS: u32 = 0;
const DATA: u32 = 1;
const STUB_ALIGN: u64 = 16;
/// How the name of each symbol starts that only the module sees.
pub(crate) const PRIVATE_PREFIX: &str = "cxxlift.";
pub(crate) const RESUME: &str = "_Unwind_Resume";
pub(crate) const BEGIN_CATCH: &str = "__cxa_begin_catch";

/// A fragment, with what the module calls each of its imports.
pub(crate) struct Linked {
    pub fragment: Fragment,
    pub names: Vec<HostName>,
}

/// A function that is declared, and that the caller of [`provide`] must define with this body.
pub(crate) type Owed = (FuncId, Signature, Linked);

/// Declares all that a fragment leads to. `admit` may refuse the fragment, or a body that it needs.
pub(crate) fn provide(
    embedder: &Embedder,
    module: &mut dyn Module,
    fragment: Fragment,
    admit: impl Fn(&Fragment) -> Result<()>,
) -> Result<(Linked, Vec<Owed>)> {
    // All is checked before anything is declared, so that a refusal leaves the module as it was.
    admit(&fragment)?;
    let missing = find_missing(embedder, module, &fragment)?;
    for (_, requirement, _) in &missing {
        if let Contents::Function(Some(Routine::Words { body, .. })) = &requirement.contents {
            admit(body)?;
        }
    }
    let mut ids: HashMap<Referent, FuncOrDataId> = HashMap::new();
    for (referent, requirement, signature) in &missing {
        ids.insert(*referent, declare(module, requirement, signature.as_ref())?);
    }
    let link = |module: &dyn Module, fragment: Fragment| {
        let imports = fragment.imports().iter();
        let names = imports.map(|(it, _)| host_name(module, ids[it])).collect();
        Linked { fragment, names }
    };
    let mut owed: Vec<Owed> = Vec::new();
    for (referent, requirement, _) in missing {
        match (requirement.contents, ids[&referent]) {
            (Contents::Function(Some(Routine::Bytes(code))), FuncOrDataId::Func(id)) => {
                (module.define_function_bytes(id, STUB_ALIGN, &code, &[])).map_err(rejected)?;
            }
            (
                Contents::Function(Some(Routine::Words { body, signature })),
                FuncOrDataId::Func(id),
            ) => {
                owed.push((id, signature, link(module, *body)));
            }
            (Contents::Object(Some(image)), FuncOrDataId::Data(id)) => {
                define(module, id, image, &ids)?;
            }
            _ => {}
        }
    }
    Ok((link(module, fragment), owed))
}

impl Linked {
    /// The objects among the imports.
    pub fn data(&self) -> impl Iterator<Item = (Referent, FuncOrDataId)> {
        let imports = self.fragment.imports().iter().zip(&self.names);
        let data = imports.filter(|(_, it)| it.name.namespace == DATA);
        data.map(|(&(referent, _), it)| {
            (
                referent,
                FuncOrDataId::Data(DataId::from_u32(it.name.index)),
            )
        })
    }
}

/// Declares a function of the runtime in `caller`, with so many words as parameters and results.
pub(crate) fn runtime_function(
    module: &mut dyn Module,
    caller: &mut Function,
    name: &str,
    parameters: usize,
    results: usize,
) -> Result<FuncRef> {
    let mut signature = Signature::new(CallConv::SystemV);
    signature.params = vec![AbiParam::new(types::I64); parameters];
    signature.returns = vec![AbiParam::new(types::I64); results];
    let id = import(module, name, &signature)?;
    let HostName { name, is_colocated } = host_name(module, FuncOrDataId::Func(id));
    let data = ExtFuncData {
        name: ExternalName::User(caller.declare_imported_user_function(name)),
        signature: caller.import_signature(signature),
        colocated: is_colocated,
        patchable: false,
    };
    Ok(caller.import_function(data))
}

/// Defines an object that holds the address of a function of the runtime.
pub(crate) fn define_cell(module: &mut dyn Module, name: &str) -> Result<DataId> {
    let signature = module.make_signature();
    let (function, mut data) = (import(module, name, &signature)?, DataDescription::new());
    data.define(Box::new([0; 8]));
    data.set_align(8);
    let function = module.declare_func_in_data(function, &mut data);
    data.write_function_addr(0, function);
    let cell = module
        .declare_anonymous_data(false, false)
        .map_err(rejected)?;
    module.define_data(cell, &data).map_err(rejected)?;
    Ok(cell)
}

fn import(module: &mut dyn Module, name: &str, signature: &Signature) -> Result<FuncId> {
    match module.get_name(name) {
        Some(FuncOrDataId::Func(id)) => Ok(id),
        Some(FuncOrDataId::Data(_)) => Err(another_kind(name)),
        None => (module.declare_function(name, Linkage::Import, signature)).map_err(rejected),
    }
}

fn another_kind(name: &str) -> Error {
    Error::new(format!("the module has '{name}' as another kind of symbol"))
}

type Missing = (Referent, Requirement, Option<Signature>);

/// All that the fragment leads to, without the contents of what the module defines already.
fn find_missing(
    embedder: &Embedder,
    module: &dyn Module,
    fragment: &Fragment,
) -> Result<Vec<Missing>> {
    let mut pending = fragment.imports().to_vec();
    let (mut seen, mut missing) = (HashSet::new(), Vec::new());
    while let Some((referent, signature)) = pending.pop() {
        if !seen.insert(referent) {
            continue;
        }
        let mut requirement = referent.requirement(embedder.module.fragment_origin())?;
        if requirement.reach == Reach::Private {
            requirement.name = format!("{PRIVATE_PREFIX}{}.{}", embedder.serial, requirement.name);
        }
        match (
            module.get_name(&requirement.name),
            &mut requirement.contents,
        ) {
            (None, _) => {}
            (Some(FuncOrDataId::Func(_)), Contents::Function(code)) => *code = None,
            (Some(FuncOrDataId::Data(id)), Contents::Object(image))
                if !module.declarations().get_data_decl(id).tls =>
            {
                let linkage = module.declarations().get_data_decl(id).linkage;
                image.take_if(|_| linkage.is_definable());
            }
            _ => return Err(another_kind(&requirement.name)),
        }
        match &requirement.contents {
            Contents::Object(Some(image)) => {
                pending.extend(image.addresses.iter().map(|&(_, target, _)| (target, None)));
            }
            Contents::Function(Some(Routine::Words { body, .. })) => {
                pending.extend_from_slice(body.imports());
            }
            _ => {}
        }
        missing.push((referent, requirement, signature));
    }
    Ok(missing)
}

fn declare(
    module: &mut dyn Module,
    requirement: &Requirement,
    signature: Option<&Signature>,
) -> Result<FuncOrDataId> {
    let name = &requirement.name;
    let linkage = match requirement.reach {
        Reach::Imported => Linkage::Import,
        Reach::Weak => Linkage::Preemptible,
        Reach::Private => Linkage::Local,
    };
    let declared = match (&requirement.contents, module.get_name(name)) {
        // Each call has a signature of its own, so the declaration's does not matter.
        (Contents::Function(_) | Contents::Object(None), Some(id)) => Ok(id),
        (Contents::Function(_), None) => {
            let signature = signature
                .cloned()
                .unwrap_or_else(|| module.make_signature());
            (module.declare_function(name, linkage, &signature)).map(FuncOrDataId::Func)
        }
        (Contents::Object(image), _) => {
            let is_writable = image.as_ref().is_some_and(|image| image.is_writable);
            (module.declare_data(name, linkage, is_writable, false)).map(FuncOrDataId::Data)
        }
    };
    declared.map_err(rejected)
}

pub(crate) fn define(
    module: &mut dyn Module,
    id: DataId,
    image: Image,
    ids: &HashMap<Referent, FuncOrDataId>,
) -> Result<()> {
    let mut data = DataDescription::new();
    data.define(image.bytes.into());
    data.set_align(image.align);
    for (position, target, addend) in image.addresses {
        // Unlike `write_function_addr`, this takes an addend, and it serves for any symbol.
        let target = data.import_global_value(ids[&target].into());
        data.write_data_addr(position, target, addend);
    }
    module.define_data(id, &data).map_err(rejected)
}

/// The name that `declare_func_in_func` or `declare_data_in_func` would give a symbol.
fn host_name(module: &dyn Module, id: FuncOrDataId) -> HostName {
    let declarations = module.declarations();
    let function = |id: FuncId| {
        (
            FUNCTIONS,
            id.as_u32(),
            declarations.get_function_decl(id).linkage,
        )
    };
    let (namespace, index, linkage) = match id {
        FuncOrDataId::Func(id) => function(id),
        FuncOrDataId::Data(id) => (DATA, id.as_u32(), declarations.get_data_decl(id).linkage),
    };
    HostName {
        name: UserExternalName::new(namespace, index),
        is_colocated: linkage.is_final(),
    }
}

pub(crate) fn rejected(error: ModuleError) -> Error {
    Error::new(format!("the Cranelift module refuses a symbol: {error}"))
}
