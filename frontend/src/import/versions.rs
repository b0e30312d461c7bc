//! Functions with a version for each kind of processor.
//!
//! A declaration of one is imported as its dispatcher, an indirect function, so that every call and
//! every address goes through that. The versions are functions of their own, whose symbols end in
//! what they need.
//!
//! | Attribute | Dispatcher | Defined by |
//! |---|---|---|
//! | `target_clones` | The function's own symbol | The unit that defines the function |
//! | `target` | Another, since the default version has that one | Each unit that uses it |

use cxxlift_abi::{
    Dialect, Function, FunctionId, FunctionType, Inlining, Linkage, Referent, Result, Symbol,
    Target, TypeId,
};
use cxxlift_clang_bridge::{Decl, Version, Versioning};
use cxxlift_itanium::{Rule, mangle};
use cxxlift_lowering::Module;
use rustc_hash::FxHashMap;

use super::Importer;
use crate::instruction_sets;

/// What has been imported of such functions.
#[derive(Default)]
pub(super) struct Versions<'a> {
    /// By canonical declaration, the function as it would be without versions.
    plain: FxHashMap<Decl<'a>, FunctionId>,
    /// By canonical declaration and [`Version::index`].
    declared: FxHashMap<(Decl<'a>, u32), FunctionId>,
    /// The dispatchers of `target` versions, each with one of its declarations.
    dispatchers: FxHashMap<FunctionId, Decl<'a>>,
}

/// What follows the function's symbol in that of a version.
fn suffix(version: &Version<'_>, target: Target) -> String {
    let architecture = Some(&version.architecture).filter(|name| !name.is_empty());
    let architecture = architecture.map(|name| format!("arch_{name}"));
    let mut parts: Vec<_> = (architecture.into_iter().chain(version.features.clone())).collect();
    let is_clone = version.decl.versioning() == Versioning::Clones;
    if version.is_default() {
        if !is_clone {
            return String::new();
        }
        parts.push("default".to_owned());
    }
    match (Rule::VERSIONS_UNNUMBERED.holds(target), is_clone) {
        (true, true) => format!(".{}", parts[0].replace(['-', '.'], "_")),
        (true, false) => {
            parts.sort_unstable();
            format!(".{}", parts.join("_").replace('-', "_"))
        }
        (false, true) => format!(".{}.{}", parts[0], version.number),
        (false, false) => format!(".{}", parts.join("_")),
    }
}

/// A function like another, whose symbol has a suffix.
fn with_suffix(module: &Module, id: FunctionId, suffix: &str) -> Result<Function> {
    let symbol = mangle(module.model(), &id.into())? + suffix;
    Ok(module.model()[id]
        .clone()
        .with_symbol(Symbol::Plain(symbol)))
}

/// The symbol that chooses among the `target` versions of a function.
fn dispatcher_symbol(module: &mut Module, plain: FunctionId) -> Result<String> {
    let model = module.model_mut();
    let symbol = mangle(model, &plain.into())?;
    if !Rule::VERSIONS_UNNUMBERED.holds(model.target()) {
        return Ok(symbol + ".ifunc");
    }
    // The symbol is taken for the identifier of a free function, whose first parameter is `this`.
    let own = model.signature_of(plain).clone();
    let object = (model[plain].kind().class()).map(|class| {
        let object = model.qualified(class.ty(), own.qualifiers())?;
        model.pointer(object)
    });
    let parameters = (object.transpose()?.into_iter()).chain(own.parameters().iter().copied());
    let ty = FunctionType::new(own.result(), parameters).with_variadic(own.is_variadic());
    let ty = model.intern(ty)?;
    let free = model.add_function(Function::free(symbol.as_str(), ty))?;
    mangle(model, &free.into())
}

impl<'a> Importer<'a> {
    /// Adds the dispatcher of a function, which is described as if it had no versions.
    pub(super) fn add_dispatcher(
        &mut self,
        module: &mut Module,
        decl: Decl<'a>,
        function: Function,
    ) -> Result<FunctionId> {
        let plain = module.model_mut().add_function(function.clone())?;
        self.versions.plain.insert(decl.canonical(), plain);
        let (linkage, function) = (
            function.linkage(),
            (function.with_inlining(Inlining::Default)).with_instruction_set(None),
        );
        if decl.versioning() == Versioning::Clones {
            // The other compilers define it also in a unit that only calls it.
            let is_strong = linkage == Linkage::External && decl.definition().is_some();
            let linkage = if is_strong { Linkage::Weak } else { linkage };
            return module
                .model_mut()
                .add_function(function.with_linkage(linkage));
        }
        let symbol = Symbol::Plain(dispatcher_symbol(module, plain)?);
        let linkage = match linkage {
            Linkage::Internal => linkage,
            _ => Linkage::Vague,
        };
        let function = function.with_symbol(symbol).with_linkage(linkage);
        let id = module.model_mut().add_function(function.with_used(false))?;
        self.versions.dispatchers.insert(id, decl);
        Ok(id)
    }

    /// A declaration of the `target` versions that a function chooses among, if it does.
    pub(crate) fn dispatched_by(&self, id: FunctionId) -> Option<Decl<'a>> {
        self.versions.dispatchers.get(&id).copied()
    }

    fn without_versions(&mut self, module: &mut Module, decl: Decl<'a>) -> Result<FunctionId> {
        self.function(module, decl)?;
        Ok(self.versions.plain[&decl.canonical()])
    }

    /// One version of a function.
    pub(crate) fn version(
        &mut self,
        module: &mut Module,
        version: &Version<'a>,
    ) -> Result<FunctionId> {
        let key = (version.decl.canonical(), version.index);
        if let Some(&id) = self.versions.declared.get(&key) {
            return Ok(id);
        }
        let plain = self.without_versions(module, version.decl)?;
        let function = with_suffix(module, plain, &suffix(version, module.model().target()))?;
        let features = version.decl.target_features(self.unit, version.index);
        let function = function.with_instruction_set(instruction_sets::of_function(&features));
        let id = module.model_mut().add_function(function)?;
        self.functions.decls.insert(id, key.0);
        self.functions.fresh.push(id);
        self.versions.declared.insert(key, id);
        Ok(id)
    }

    /// Gives the definition of a version the other dialect's name too, if other units rely on it.
    pub(crate) fn define_second_version_name(
        &mut self,
        module: &mut Module,
        version: &Version<'a>,
    ) -> Result<()> {
        let (id, target) = (self.version(module, version)?, module.model().target());
        let other = match target.dialect() {
            Dialect::Gcc => Dialect::Clang,
            _ => Dialect::Gcc,
        };
        let second = suffix(version, target.with_dialect(other));
        let is_relied_on = matches!(
            module.model()[id].linkage(),
            Linkage::External | Linkage::Weak
        );
        if !is_relied_on || second == suffix(version, target) {
            return Ok(());
        }
        let plain = self.without_versions(module, version.decl)?;
        let alias = with_suffix(module, plain, &second)?.with_linkage(Linkage::Weak);
        let alias = module.model_mut().add_function(alias)?;
        module.define_alias(Referent::Function(alias), Referent::Function(id))
    }

    /// Declares the resolver of a function. It is internal, because each compiler puts its own in a
    /// COMDAT group of one name, with different symbols in it.
    pub(crate) fn resolver(&mut self, module: &mut Module, decl: Decl<'a>) -> Result<FunctionId> {
        let plain = self.without_versions(module, decl)?;
        let model = module.model_mut();
        let symbol = mangle(model, &plain.into())? + ".resolver";
        let ty = model.intern(FunctionType::new(TypeId::VOID_POINTER, []).with_noexcept(true))?;
        model.add_function(Function::extern_c(&symbol, ty).with_linkage(Linkage::Internal))
    }
}
