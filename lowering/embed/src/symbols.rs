//! Declares in the user's module what a fragment refers to, and defines what nothing else will.
//!
//! Everything is found again by name, so nothing here is tied to one module.

use std::collections::{HashMap, HashSet};

use cranelift_codegen::ir::{Signature, UserExternalName};
use cranelift_module::{
    DataDescription, DataId, FuncId, FuncOrDataId, Linkage, Module, ModuleError,
};
use cxxlift_backend::fragment::{
    Contents, Fragment, HostName, Image, Reach, Referent, Requirement,
};

use crate::Embedder;
use crate::model::{Error, Result};

const STUB_ALIGN: u64 = 16;

/// What the module calls each of a fragment's imports.
pub(crate) fn provide(
    embedder: &Embedder,
    module: &mut dyn Module,
    fragment: &Fragment,
) -> Result<Vec<HostName>> {
    // All is checked before anything is declared, so that a refusal leaves the module as it was.
    let missing = find_missing(embedder, module, fragment)?;
    let mut ids: HashMap<Referent, FuncOrDataId> = HashMap::new();
    for (referent, requirement, signature) in &missing {
        ids.insert(*referent, declare(module, requirement, *signature)?);
    }
    for (referent, requirement, _) in missing {
        match (requirement.contents, ids[&referent]) {
            (Contents::Function(Some(code)), FuncOrDataId::Func(id)) => {
                (module.define_function_bytes(id, STUB_ALIGN, &code, &[])).map_err(rejected)?;
            }
            (Contents::Object(Some(image)), FuncOrDataId::Data(id)) => {
                define(module, id, image, &ids)?;
            }
            _ => {}
        }
    }
    let imports = fragment.imports().iter();
    Ok(imports.map(|(it, _)| host_name(module, ids[it])).collect())
}

type Missing<'a> = (Referent, Requirement, Option<&'a Signature>);

/// All that the fragment leads to, without the contents of what the module defines already.
fn find_missing<'a>(
    embedder: &Embedder,
    module: &dyn Module,
    fragment: &'a Fragment,
) -> Result<Vec<Missing<'a>>> {
    let imports = fragment.imports().iter();
    let mut pending: Vec<_> = imports.map(|(it, called)| (*it, called.as_ref())).collect();
    let (mut seen, mut missing) = (HashSet::new(), Vec::new());
    while let Some((referent, signature)) = pending.pop() {
        if !seen.insert(referent) {
            continue;
        }
        let mut requirement = referent.requirement(embedder.module.fragment_origin())?;
        if requirement.reach == Reach::Private {
            requirement.name = format!("cxxlift.{}.{}", embedder.serial, requirement.name);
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
            _ => {
                let name = requirement.name;
                let message = format!("the module has '{name}' as another kind of symbol");
                return Err(Error::new(message));
            }
        }
        if let Contents::Object(Some(image)) = &requirement.contents {
            pending.extend(image.addresses.iter().map(|&(_, target, _)| (target, None)));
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

fn define(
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
    let function = |id: FuncId| (0, id.as_u32(), declarations.get_function_decl(id).linkage);
    let (namespace, index, linkage) = match id {
        FuncOrDataId::Func(id) => function(id),
        FuncOrDataId::Data(id) => (1, id.as_u32(), declarations.get_data_decl(id).linkage),
    };
    HostName {
        name: UserExternalName::new(namespace, index),
        is_colocated: linkage.is_final(),
    }
}

fn rejected(error: ModuleError) -> Error {
    Error::new(format!("the Cranelift module refuses a symbol: {error}"))
}
