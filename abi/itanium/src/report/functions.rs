//! Functions, with the symbol, the slot and the call of each variant.

use cxxlift_abi::{
    Access, ClassId, Convention, FunctionId, FunctionKind, Implementation, Inlining, Linkage,
    Model, Result, Scope, Variant, VirtualKind,
};
use serde::Serialize;

use super::calls::Call;
use super::class_name;
use super::listing::{ListedFunction, Subject};
use crate::{Abi, Entity, mangle};

/// The functions of a class, or those that are apart from any.
#[derive(Default, Serialize)]
pub(super) struct Functions {
    pub functions: Vec<Function>,
    pub undescribed_functions: Vec<Undescribed>,
}

#[derive(Serialize)]
pub(super) struct Undescribed {
    pub signature: String,
    pub location: Option<String>,
    pub reason: String,
}

#[derive(Serialize)]
pub(super) struct Function {
    name: String,
    signature: String,
    result_type: String,
    kind: &'static str,
    class: Option<String>,
    pub location: Option<String>,
    access: Option<&'static str>,
    linkage: &'static str,
    convention: &'static str,
    is_inline: bool,
    is_virtual: bool,
    is_pure: bool,
    is_deleted: bool,
    is_static: bool,
    is_noexcept: bool,
    is_variadic: bool,
    is_implicit: bool,
    is_trivial: bool,
    variants: Vec<EntryPoint>,
}

#[derive(Serialize)]
pub(super) struct EntryPoint {
    variant: Option<&'static str>,
    symbol: String,
    slot: Option<u64>,
    call: Option<Call>,
    /// Why there is no call.
    reason: Option<String>,
}

/// The class that a function is a member of, static or not.
pub(super) fn owner(model: &Model, function: FunctionId) -> Option<ClassId> {
    match model[function].name().scope() {
        Scope::Class(class) => Some(class),
        _ => model[function].kind().class(),
    }
}

impl Functions {
    /// Only an id from another model is an error. Whatever else cannot be described gets its reason.
    pub fn new(abi: &mut Abi, model: &Model, listed: &[ListedFunction]) -> Result<Self> {
        let mut all = Self::default();
        for function in listed {
            let (signature, location, reason) = match &function.subject {
                Subject::Undescribed { signature, reason } => {
                    (signature.clone(), None, reason.clone())
                }
                &Subject::Declared(id) => {
                    let location = model.get(id)?.location();
                    match Function::new(abi, model, id, function) {
                        Ok(described) => {
                            all.functions.push(described);
                            continue;
                        }
                        Err(error) => (
                            model.describe_function(id),
                            location,
                            error.message().to_owned(),
                        ),
                    }
                }
            };
            all.undescribed_functions.push(Undescribed {
                signature,
                location: model.position(function.location.or(location)),
                reason,
            });
        }
        Ok(all)
    }

    pub fn is_empty(&self) -> bool {
        self.functions.is_empty() && self.undescribed_functions.is_empty()
    }
}

impl Function {
    fn new(abi: &mut Abi, model: &Model, id: FunctionId, listed: &ListedFunction) -> Result<Self> {
        let (function, ty, class) = (&model[id], model.signature(id)?, owner(model, id));
        let virtual_kind = model.virtual_function(id).map(|entry| entry.kind());
        let implementation = listed.implementation.unwrap_or(function.implementation());
        let linkage = listed.linkage.unwrap_or(function.linkage());
        let is_deleted =
            implementation == Implementation::Deleted || virtual_kind == Some(VirtualKind::Deleted);
        let is_trivial = listed.is_trivial.unwrap_or_else(|| match function.kind() {
            FunctionKind::Destructor(class) => {
                implementation == Implementation::Defaulted
                    && model
                        .definition(class)
                        .is_ok_and(|it| it.destructor().is_none())
            }
            _ => false,
        });
        let variants: &[Variant] = match function.kind() {
            _ if is_deleted || is_trivial => &[],
            // Nothing makes a complete object of an abstract class, and Clang emits no code for that.
            FunctionKind::Constructor(class) if abi.is_abstract(model, class)? => &[Variant::Base],
            FunctionKind::Destructor(_) if virtual_kind.is_some() => {
                &[Variant::Complete, Variant::Base, Variant::Deleting]
            }
            kind if kind.has_variants() => &[Variant::Complete, Variant::Base],
            _ => &[Variant::Complete],
        };
        let variants = (variants.iter()).map(|&it| EntryPoint::new(abi, model, id, it, listed));
        Ok(Self {
            name: model.describe_name(function.name()),
            signature: model.describe_function(id),
            result_type: model.describe_type(ty.result()),
            kind: match function.kind() {
                FunctionKind::Constructor(_) => "constructor",
                FunctionKind::Destructor(_) => "destructor",
                _ if class.is_some() => "method",
                _ => "function",
            },
            class: class.map(|class| class_name(model, class)),
            location: model.position(listed.location.or(function.location())),
            access: listed.access.map(|access| match access {
                Access::Public => "public",
                Access::Protected => "protected",
                Access::Private => "private",
            }),
            linkage: match linkage {
                Linkage::Internal => "internal",
                Linkage::Vague => "vague",
                Linkage::Instantiated | Linkage::AvailableExternally => "instantiated",
                Linkage::Weak => "weak",
                _ => "external",
            },
            convention: match ty.convention() {
                Convention::Microsoft => "ms_abi",
                _ => "sysv_abi",
            },
            is_inline: listed.is_inline.unwrap_or(
                function.inlining() == Inlining::Hint
                    || linkage == Linkage::Vague
                    || implementation == Implementation::Defaulted,
            ),
            is_virtual: virtual_kind.is_some(),
            is_pure: virtual_kind == Some(VirtualKind::Pure),
            is_deleted,
            is_static: (listed.is_static)
                .unwrap_or(class.is_some() && function.kind() == FunctionKind::Free),
            is_noexcept: listed.is_noexcept.unwrap_or(ty.is_noexcept()),
            is_variadic: ty.is_variadic(),
            is_implicit: listed.is_implicit.unwrap_or(function.is_implicit()),
            is_trivial: is_trivial && !is_deleted,
            variants: variants.collect::<Result<_>>()?,
        })
    }

    /// The signature, and the result unless that is `void`.
    pub fn label(&self) -> String {
        match &*self.result_type {
            "void" => self.signature.clone(),
            result => format!("{} -> {result}", self.signature),
        }
    }

    /// The variants in runs that are called alike, each with what travels and where.
    pub fn calls(&self) -> impl Iterator<Item = (&[EntryPoint], Vec<(String, String)>)> {
        let runs = self.variants.chunk_by(|a, b| a.rows() == b.rows());
        runs.map(|run| (run, run[0].rows()))
    }

    /// What sets it apart from a plain public function that a library defines.
    pub fn traits(&self) -> String {
        let access = self.access.unwrap_or("public");
        let has_code = !self.variants.is_empty();
        let words = [
            (access != "public", access),
            (self.is_implicit, "implicit"),
            (self.is_static, "static"),
            (self.is_pure, "pure virtual"),
            (self.is_virtual && !self.is_pure, "virtual"),
            (self.is_deleted, "deleted"),
            (self.is_trivial, "trivial"),
            (has_code && self.is_inline, "inline"),
            (
                has_code && !["external", "vague"].contains(&self.linkage),
                self.linkage,
            ),
            (has_code && self.is_noexcept, "noexcept"),
        ];
        let words = words.iter().filter(|word| word.0).map(|word| word.1);
        words.collect::<Vec<_>>().join(", ")
    }
}

impl EntryPoint {
    fn new(
        abi: &mut Abi,
        model: &Model,
        id: FunctionId,
        variant: Variant,
        listed: &ListedFunction,
    ) -> Result<Self> {
        let has_slot = variant != Variant::Base && model.virtual_function(id).is_some();
        let offset = has_slot.then(|| abi.slot_offset(model, id, variant));
        let call = Call::new(abi, model, id, variant, &listed.parameter_names);
        Ok(Self {
            variant: model[id].kind().has_variants().then_some(match variant {
                Variant::Base => "base",
                Variant::Deleting => "deleting",
                _ => "complete",
            }),
            symbol: mangle(model, &Entity::Function(id, variant))?,
            slot: (offset.transpose()?)
                .map(|it| it.get() as u64 / abi.vtable_entry_size(model).get()),
            reason: call.as_ref().err().map(|error| error.message().to_owned()),
            call: call.ok(),
        })
    }

    fn rows(&self) -> Vec<(String, String)> {
        let unknown = self
            .reason
            .iter()
            .map(|it| (it.clone(), "unknown".to_owned()));
        (self.call.iter().flat_map(Call::rows).chain(unknown)).collect()
    }

    /// The symbol, with the variant and the slot.
    pub fn label(&self) -> String {
        let slot = self.slot.map(|slot| format!("slot {slot}"));
        match Vec::from_iter(self.variant.into_iter().chain(slot.as_deref())).join(", ") {
            notes if notes.is_empty() => self.symbol.clone(),
            notes => format!("{} ({notes})", self.symbol),
        }
    }
}
