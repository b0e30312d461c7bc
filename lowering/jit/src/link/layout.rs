//! Gives each section, and whatever the loader adds, its place in one of a load's four areas.

use object::read::elf::SectionHeader;
use object::{LittleEndian as LE, SectionIndex, elf};
use rustc_hash::FxHashMap;

use super::input::{Input, Section, has_flag, malformed};
use crate::lowering::model::{Error, Result};
use crate::machine;
use crate::memory::Extent;

/// The most bytes in one load, so that each can reach every other with a 32-bit displacement.
const LIMIT: u64 = 15 << 27;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Area {
    Code,
    ReadOnly,
    Writable,
    /// What each thread gets a copy of.
    ThreadLocal,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place {
    pub area: Area,
    pub offset: usize,
}

impl Place {
    pub fn plus(self, distance: u64) -> Self {
        let offset = self.offset.wrapping_add(distance as usize);
        Self { offset, ..self }
    }
}

#[derive(Default)]
pub struct Layout<'a> {
    extents: [Extent; 4],
    /// For each object, the place of each section that is loaded.
    sections: Vec<Vec<Option<Place>>>,
    contents: Vec<(Place, &'a [u8])>,
    /// The start and the end of the sections whose name is an identifier.
    pub bounds: FxHashMap<&'a [u8], (Place, Place)>,
    /// The objects' unwind tables, as one.
    pub frames: Option<Place>,
    /// Each jump that the loader has added, and the cell that it jumps through.
    pub jumps: Vec<(Place, Place)>,
    /// The resolver of each indirect function, and the cell for its answer.
    pub indirect_functions: Vec<(Place, Place)>,
}

/// Whether a section is called `family`, or that with a suffix after a dot.
fn is_of(name: &[u8], family: &str) -> bool {
    (name.strip_prefix(family.as_bytes())).is_some_and(|rest| matches!(rest, [] | [b'.', ..]))
}

fn area(section: &Section, name: &[u8]) -> Result<Area> {
    let refuse = |fault: &str| {
        Err(Error::new(format!(
            "section '{}' {fault}",
            name.escape_ascii()
        )))
    };
    match [elf::SHF_TLS, elf::SHF_WRITE, elf::SHF_EXECINSTR].map(|flag| has_flag(section, flag)) {
        _ if [".ctors", ".dtors"].iter().any(|it| is_of(name, it))
            || name == b".init"
            || name == b".fini" =>
        {
            refuse("is not supported: use '.init_array' or '.fini_array'")
        }
        [_, true, true] => refuse("is both writable and executable"),
        [true, ..] => Ok(Area::ThreadLocal),
        [_, _, true] => Ok(Area::Code),
        [_, true, _] if !is_of(name, ".data.rel.ro") => Ok(Area::Writable),
        _ => Ok(Area::ReadOnly),
    }
}

impl<'a> Layout<'a> {
    pub fn new(inputs: &[Input<'a>]) -> Result<Self> {
        let mut layout = Self::default();
        let mut all = Vec::new();
        for (object, input) in inputs.iter().enumerate() {
            layout.sections.push(vec![None; input.sections.len()]);
            for (index, section) in input.sections.enumerate() {
                if has_flag(section, elf::SHF_ALLOC) {
                    // Sections that are found by their name must be together.
                    let name = input.section_name(section);
                    let is_identifier = name
                        .iter()
                        .all(|&it| it.is_ascii_alphanumeric() || it == b'_');
                    let run = (is_identifier || name == b".eh_frame").then_some(name);
                    all.push((run, object, index, section, area(section, name)?));
                }
            }
        }
        all.sort_by_key(|&(run, ..)| run);
        for together in all.chunk_by(|a, b| a.0 == b.0) {
            let run = together[0].0;
            let is_frames = run == Some(b".eh_frame");
            let is_written = run.is_some() && together.iter().any(|it| it.4 == Area::Writable);
            let mut start = None;
            for &(_, object, index, section, area) in together {
                let area = match area {
                    Area::ReadOnly if is_written => Area::Writable,
                    area => area,
                };
                // Padding between unwind tables would read as their terminator.
                let align = if is_frames && start.is_some() {
                    1
                } else {
                    section.sh_addralign(LE)
                };
                let place = layout.reserve(area, section.sh_size(LE), align)?;
                let bytes = section.data(LE, inputs[object].bytes).map_err(malformed)?;
                layout.contents.push((place, bytes));
                layout.sections[object][index.0] = Some(place);
                let start = *start.get_or_insert(place);
                if let (Some(name), true) = (run, start.area == area) {
                    layout
                        .bounds
                        .insert(name, (start, place.plus(section.sh_size(LE))));
                }
            }
            if let (true, Some(start)) = (is_frames, start) {
                layout.reserve(start.area, 4, 1)?;
                layout.frames = Some(start);
            }
        }
        Ok(layout)
    }

    /// Adds zeros to an area.
    pub fn reserve(&mut self, area: Area, size: u64, align: u64) -> Result<Place> {
        let align = align.max(1);
        if !align.is_power_of_two() {
            return Err(malformed("an alignment is not a power of two"));
        }
        let used: usize = self.extents.iter().map(|it| it.size + it.align).sum();
        if size.saturating_add(align).saturating_add(used as u64) > LIMIT {
            return Err(Error::new(format!(
                "the code and data are too large to load: the limit is {LIMIT} bytes"
            )));
        }
        let extent = &mut self.extents[area as usize];
        let offset = extent.size.next_multiple_of(align as usize);
        (extent.size, extent.align) = (offset + size as usize, extent.align.max(align as usize));
        Ok(Place { area, offset })
    }

    pub fn add(&mut self, area: Area, bytes: &'a [u8]) -> Result<Place> {
        let place = self.reserve(area, bytes.len() as u64, 8)?;
        self.contents.push((place, bytes));
        Ok(place)
    }

    /// Adds code that jumps to the address in a cell.
    pub fn add_jump(&mut self, cell: Place) -> Result<Place> {
        let jump = self.add(Area::Code, &machine::JUMP)?;
        self.jumps.push((jump, cell));
        Ok(jump)
    }

    pub fn place(&self, object: usize, section: SectionIndex) -> Option<Place> {
        *self.sections[object].get(section.0)?
    }

    pub fn extents(&self) -> [Extent; 4] {
        self.extents
    }

    pub fn has_thread_locals(&self) -> bool {
        self.contents
            .iter()
            .any(|(place, _)| place.area == Area::ThreadLocal)
    }

    /// Copies the contents to their places.
    pub fn fill(&self, areas: &mut [&mut [u8]; 4]) {
        for (place, bytes) in &self.contents {
            areas[place.area as usize][place.offset..][..bytes.len()].copy_from_slice(bytes);
        }
    }

    /// The functions in the sections of one type, such as `SHT_INIT_ARRAY`, by rising priority.
    pub fn hooks(&self, inputs: &[Input], kind: u32, areas: &[&mut [u8]; 4]) -> Vec<usize> {
        let mut hooks: Vec<(u32, usize)> = Vec::new();
        for (object, input) in inputs.iter().enumerate() {
            for (index, section) in input.sections.enumerate() {
                if let Some(place) = self
                    .place(object, index)
                    .filter(|_| section.sh_type(LE) == kind)
                {
                    let name = String::from_utf8_lossy(input.section_name(section));
                    let priority = name.rsplit('.').next().and_then(|it| it.parse().ok());
                    let bytes = &areas[place.area as usize][place.offset..];
                    let (words, _) = bytes[..section.sh_size(LE) as usize].as_chunks();
                    let functions = words.iter().map(|&word| usize::from_le_bytes(word));
                    hooks.extend(functions.map(|it| (priority.unwrap_or(u32::MAX), it)));
                }
            }
        }
        hooks.sort_by_key(|&(priority, _)| priority);
        hooks.into_iter().map(|(_, function)| function).collect()
    }
}
