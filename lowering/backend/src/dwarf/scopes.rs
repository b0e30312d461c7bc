//! Describes the scopes that enclose a name, and the parameters of templates (DWARF 5, sections 3.2 and
//! 2.23).

use cxxlift_abi::{FunctionId, Name, NamespaceId, Scope, TemplateArgument};

use super::{Describer, Entry};

impl Describer<'_> {
    /// The entry that is to hold the entry for a name.
    pub(super) fn parent(&mut self, name: &Name) -> Entry {
        let model = self.model;
        match name.scope() {
            Scope::Namespace(id) => self.namespace(id),
            // In C a struct is no scope, and there are no namespaces to stand for a function.
            Scope::Class(id) if self.is_c() => self.parent(model[id].name()),
            Scope::Function(id) if self.is_c() => {
                (self.local_scopes.get(&id).copied()).unwrap_or(self.root())
            }
            Scope::Class(id) => self.ty(id.ty().into()).unwrap_or(self.root()),
            Scope::Function(id) => self.local_scope(id),
            Scope::DefaultArgument(function, _) => self.parent(model[function].name()),
            Scope::Initialiser(variable) => self.parent(&model[variable]),
            _ => self.root(),
        }
    }

    /// The entry that holds a function's local types. gdb does not read their members from within a
    /// function that has no code, so a function that is only inlined or may be dropped has a namespace
    /// to stand for it.
    fn local_scope(&mut self, function: FunctionId) -> Entry {
        if let Some(&entry) = self.local_scopes.get(&function) {
            return entry;
        }
        let entry = self.add(self.root(), gimli::DW_TAG_namespace);
        let name = self.model.describe_name(self.model[function].name()) + "()";
        self.set_text(entry, gimli::DW_AT_name, &name);
        self.local_scopes.insert(function, entry);
        entry
    }

    pub(super) fn namespace(&mut self, id: NamespaceId) -> Entry {
        if let Some(&entry) = self.namespaces.get(&id) {
            return entry;
        }
        let name = &self.model[id];
        let parent = self.parent(name);
        let entry = self.add(parent, gimli::DW_TAG_namespace);
        self.set_name(entry, name);
        if self.model.is_inline_namespace(id) {
            self.set_flag(entry, gimli::DW_AT_export_symbols);
        }
        self.namespaces.insert(id, entry);
        entry
    }

    pub(super) fn using_directives(&mut self) {
        for &(within, used) in self.model.using_directives() {
            let parent = within.map_or(self.root(), |id| self.namespace(id));
            let (entry, used) = (
                self.add(parent, gimli::DW_TAG_imported_module),
                self.namespace(used),
            );
            self.refer(entry, gimli::DW_AT_import, used);
        }
    }

    /// Describes the arguments of a specialisation. gdb ignores a parameter without a name, which would
    /// shift the positions that pretty-printers go by, so an unnamed parameter gets a name such as
    /// `#0`.
    pub(super) fn template_parameters(&mut self, parent: Entry, name: &Name, names: &[String]) {
        for (position, argument) in name.arguments().unwrap_or_default().iter().enumerate() {
            match names.get(position).filter(|name| !name.is_empty()) {
                Some(name) => self.template_parameter(parent, name, argument),
                None => self.template_parameter(parent, &format!("#{position}"), argument),
            }
        }
    }

    fn template_parameter(&mut self, parent: Entry, name: &str, argument: &TemplateArgument) {
        let (tag, ty, bits) = match *argument {
            TemplateArgument::Declared(_, ref argument) => {
                return self.template_parameter(parent, name, argument);
            }
            // gdb does not look inside `DW_TAG_GNU_template_parameter_pack`, so each element of a pack
            // becomes a parameter of its own.
            TemplateArgument::Pack(ref arguments) => {
                for (position, argument) in arguments.iter().enumerate() {
                    self.template_parameter(parent, &format!("{name}#{position}"), argument);
                }
                return;
            }
            TemplateArgument::Template(ref template) => {
                let entry = self.add(parent, gimli::DW_TAG_GNU_template_template_param);
                self.set_text(entry, gimli::DW_AT_name, name);
                let template = self.model.describe_name(template);
                return self.set_text(entry, gimli::DW_AT_GNU_template_name, &template);
            }
            TemplateArgument::Type(ty) => (gimli::DW_TAG_template_type_parameter, Some(ty), None),
            TemplateArgument::Integer(ty, value) => (
                gimli::DW_TAG_template_value_parameter,
                Some(ty),
                Some(value as u128),
            ),
            TemplateArgument::Float(ty, bits) => {
                (gimli::DW_TAG_template_value_parameter, Some(ty), Some(bits))
            }
            TemplateArgument::Null(ty) | TemplateArgument::Braced(ty, _) => {
                (gimli::DW_TAG_template_value_parameter, Some(ty), None)
            }
            TemplateArgument::Address(_) | TemplateArgument::Reference(_) => {
                (gimli::DW_TAG_template_value_parameter, None, None)
            }
            _ => return,
        };
        let entry = self.add(parent, tag);
        self.set_text(entry, gimli::DW_AT_name, name);
        if let Some(ty) = ty {
            self.set_type(entry, ty);
            bits.into_iter()
                .for_each(|bits| self.set_value(entry, ty, bits));
        }
    }
}
