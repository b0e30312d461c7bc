//! Reports that show classes and functions as the ABI sees them, for people and for tools.
//!
//! `object`, `tables`, `functions` and `calls` gather the facts. Their records are also the JSON
//! format, which `docs/layout.md` specifies, so a field's name and meaning must not change. `text` and
//! `html` draw the same records.

mod calls;
mod functions;
mod html;
mod listing;
mod object;
mod tables;
mod text;

use cxxlift_abi::{ClassId, ClassKey, Error, Model, Result};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::{Abi, Entity, mangle};
use functions::Functions;
pub use listing::{ListedFunction, Listing};
use object::Part;
use tables::{Group, Vtt};

/// The form of a report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReportFormat {
    /// Plain text, whose wording may change.
    Text,
    /// One JSON object. Later releases only add to it.
    Json,
    /// One self-contained page, which draws each object beside its virtual tables.
    Html,
}

#[derive(Serialize)]
struct Report {
    version: u32,
    classes: Vec<ClassReport>,
    #[serde(flatten)]
    apart: Functions,
}

#[derive(Serialize)]
struct ClassReport {
    name: String,
    key: &'static str,
    location: Option<String>,
    size: u64,
    align: u64,
    dsize: u64,
    nvsize: u64,
    nvalign: u64,
    /// In whole bytes.
    padding: u64,
    is_abstract: bool,
    is_trivial_for_calls: bool,
    parts: Vec<Part>,
    vtable: Option<Group>,
    vtt: Option<Vtt>,
    construction_vtables: Vec<Group>,
    type_info: String,
    type_name: String,
    #[serde(flatten)]
    members: Functions,
}

impl Abi {
    /// Describes complete classes: offsets, padding and bases; virtual tables with their slots and
    /// thunks; VTTs; symbols; and the member functions that the model has, with the places of their
    /// arguments. [`Self::report_on`] describes other functions too.
    pub fn report(
        &mut self,
        model: &Model,
        classes: &[ClassId],
        format: ReportFormat,
    ) -> Result<String> {
        let listing = classes
            .iter()
            .copied()
            .fold(Listing::new(), Listing::with_class);
        self.report_on(model, &listing, format)
    }

    /// Describes the classes and functions of a listing. A function that cannot be described, or whose
    /// call cannot, is no error: the report gives the reason.
    ///
    /// ```
    /// use cxxlift_itanium::model::{Function, Model, TypeId};
    /// use cxxlift_itanium::{Abi, Listing, ReportFormat};
    ///
    /// let mut model = Model::default();
    /// let signature = model.function_type(TypeId::DOUBLE, [TypeId::DOUBLE, TypeId::INT])?;
    /// let scale = model.add_function(Function::free("scale", signature))?;
    /// let listing = Listing::new().with_function(scale);
    /// let text = Abi::default().report_on(&model, &listing, ReportFormat::Text)?;
    /// assert!(text.contains("_Z5scaledi") && text.contains("xmm0"));
    /// # Ok::<(), cxxlift_abi::Error>(())
    /// ```
    pub fn report_on(
        &mut self,
        model: &Model,
        listing: &Listing,
        format: ReportFormat,
    ) -> Result<String> {
        let mut known: FxHashMap<ClassId, Vec<ListedFunction>> = (listing.classes.iter())
            .filter(|(_, members)| members.is_none())
            .map(|&(class, _)| (class, Vec::new()))
            .collect();
        for id in model.function_ids() {
            if let Some(members) = functions::owner(model, id).and_then(|it| known.get_mut(&it)) {
                members.push(id.into());
            }
        }
        let classes = listing.classes.iter().map(|(class, members)| {
            self.class_report(
                model,
                *class,
                members.as_ref().unwrap_or_else(|| &known[class]),
            )
        });
        let report = Report {
            version: 1,
            classes: classes.collect::<Result<_>>()?,
            apart: Functions::new(self, model, &listing.functions)?,
        };
        Ok(match format {
            ReportFormat::Text => text::Text(&report).to_string(),
            ReportFormat::Html => html::Page(&report).to_string(),
            ReportFormat::Json => {
                let json = serde_json::to_string_pretty(&report);
                json.map_err(|error| Error::new(error.to_string()))? + "\n"
            }
        })
    }

    fn class_report(
        &mut self,
        model: &Model,
        class: ClassId,
        members: &[ListedFunction],
    ) -> Result<ClassReport> {
        let layout = self.layout(model, class)?;
        let parts = object::parts(self, model, class)?;
        let vtable = (layout.is_dynamic()).then(|| Group::new(self, model, &Entity::VTable(class)));
        let others = self.construction_vtables(model, class)?;
        let others = others.iter().map(|entity| Group::new(self, model, entity));
        let construction_vtables = others.collect::<Result<_>>()?;
        Ok(ClassReport {
            name: class_name(model, class),
            key: match model[class].key() {
                ClassKey::Struct => "struct",
                ClassKey::Class => "class",
                ClassKey::Union => "union",
            },
            location: model.position(model[class].location()),
            size: layout.size().get(),
            align: layout.align().get(),
            dsize: layout.dsize().get(),
            nvsize: layout.nvsize().get(),
            nvalign: layout.nvalign().get(),
            padding: parts.iter().map(Part::bytes_of_padding).sum(),
            is_abstract: self.is_abstract(model, class)?,
            is_trivial_for_calls: !self.is_passed_by_address(model, class)?,
            parts,
            vtable: vtable.transpose()?,
            vtt: Vtt::new(self, model, class)?,
            construction_vtables,
            type_info: mangle(model, &Entity::TypeInfo(class.ty()))?,
            type_name: mangle(model, &Entity::TypeName(class.ty()))?,
            members: Functions::new(self, model, members)?,
        })
    }
}

impl ClassReport {
    /// The facts about the whole class, in one line.
    fn summary(&self) -> String {
        let passing = match self.is_trivial_for_calls {
            true => "passed as a C struct",
            false => "passed by address",
        };
        format!(
            "size {}, align {}, dsize {}, nvsize {}, nvalign {}, padding {}; {}",
            self.size,
            self.align,
            self.dsize,
            self.nvsize,
            self.nvalign,
            self.padding,
            if self.is_abstract {
                "abstract"
            } else {
                passing
            },
        )
    }

    /// Each symbol that the ABI makes for the class, after what it is.
    fn symbols(&self) -> Vec<(&'static str, &str)> {
        let mut symbols = vec![
            ("type_info", &*self.type_info),
            ("type name", &self.type_name),
        ];
        symbols.extend(self.vtable.iter().map(|group| ("vtable", &*group.symbol)));
        symbols.extend(self.vtt.iter().map(|vtt| ("VTT", &*vtt.symbol)));
        let others = self.construction_vtables.iter();
        symbols.extend(others.map(|group| ("construction vtable", &*group.symbol)));
        symbols
    }
}

fn class_name(model: &Model, class: ClassId) -> String {
    model.describe_name(model[class].name())
}
