//! Makes projects of many small files, shaped like ordinary ones.
//!
//! Each source starts with its own header. The headers include each other and the standard headers in
//! no fixed order, so that no two sources start alike.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fastrand::Rng;

const MODULE_COUNT: usize = 40;

/// The header that every module includes.
pub const COMMON_HEADER: &str = "common.h";

/// Something that a module's class does.
struct Trait {
    /// The standard headers that its member needs, and those that only its code does.
    headers: [&'static str; 2],
    member: &'static str,
    /// Statements that change `total`.
    code: &'static str,
}

const fn with(headers: [&'static str; 2], member: &'static str, code: &'static str) -> Trait {
    Trait {
        headers,
        member,
        code,
    }
}

const TRAITS: [Trait; 12] = [
    with(
        ["vector", "algorithm"],
        "std::vector<Id> ids",
        "ids.push_back(total); std::sort(ids.begin(), ids.end());",
    ),
    with(
        ["map", "iterator"],
        "std::map<std::string, int> counts",
        "total += ++counts[label];",
    ),
    with(
        ["unordered_set", "cstdlib"],
        "std::unordered_set<Id> known",
        "total += known.insert(std::labs(total)).second;",
    ),
    with(
        ["list", "numeric"],
        "std::list<int> history",
        "history.push_back(1); total += std::accumulate(history.begin(), history.end(), 0);",
    ),
    with(
        ["memory", "cassert"],
        "std::shared_ptr<Id> owner",
        "owner = std::make_shared<Id>(total); assert(owner);",
    ),
    with(
        ["functional", "utility"],
        "std::function<Id(Id)> step",
        "step = [](Id id) { return id + 1; }; total = step(total);",
    ),
    with(
        ["queue", "limits"],
        "std::queue<double> waiting",
        "waiting.push(std::numeric_limits<double>::max()); total += waiting.size();",
    ),
    with(
        ["mutex", "thread"],
        "std::mutex guard",
        "std::lock_guard<std::mutex> held(guard); std::this_thread::yield();",
    ),
    with(
        ["variant", "stdexcept"],
        "std::variant<Id, bool> state",
        "if (state.index() > 1) throw std::logic_error(label);",
    ),
    with(
        ["iosfwd", "sstream"],
        "std::ostream *log = nullptr",
        "std::ostringstream text; text << total; total += text.str().size();",
    ),
    with(
        ["chrono", "iostream"],
        "std::chrono::milliseconds delay{5}",
        "if (total < 0) std::cerr << delay.count();",
    ),
    with(
        ["cstdint", "cmath"],
        "std::uint64_t mask = 7",
        "total += std::lround(std::sqrt(double(mask)));",
    ),
];

fn includes(random: &mut Rng, mut names: Vec<String>) -> String {
    random.shuffle(&mut names);
    names
        .iter()
        .map(|name| format!("#include {name}\n"))
        .collect()
}

/// Writes a project, and gives its sources.
pub fn write(seed: u64, folder: &Path) -> Result<Vec<PathBuf>> {
    let mut random = Rng::with_seed(seed);
    fs::write(
        folder.join(COMMON_HEADER),
        "#pragma once\n#include <string>\nusing Id = long;\n",
    )?;
    let write_module = |index: usize| {
        let count = random.usize(2..=4);
        let traits = random.choose_multiple(TRAITS.iter(), count);
        let standard = |which: usize| {
            traits
                .iter()
                .map(move |it| format!("<{}>", it.headers[which]))
        };
        let mut names: Vec<String> = standard(0)
            .chain([format!("\"{COMMON_HEADER}\"")])
            .collect();
        names.extend((0..index.min(2)).map(|_| format!("\"module{}.h\"", random.usize(..index))));
        let members: String = traits
            .iter()
            .map(|it| format!("  {};\n", it.member))
            .collect();
        let header = format!(
            "#pragma once\n{}class Module{index} {{\n  std::string label;\n{members}public:\n  \
             Module{index}();\n  ~Module{index}();\n  Id run(Id total);\n}};\n",
            includes(&mut random, names)
        );
        fs::write(folder.join(format!("module{index}.h")), header)?;
        let code: String = traits
            .iter()
            .map(|it| format!("  {{ {} }}\n", it.code))
            .collect();
        let text = format!(
            "#include \"module{index}.h\"\n{}Module{index}::Module{index}() = default;\n\
             Module{index}::~Module{index}() = default;\nId Module{index}::run(Id total) {{\n{code}  return total;\n}}\n",
            includes(&mut random, standard(1).collect())
        );
        let source = folder.join(format!("module{index}.cpp"));
        fs::write(&source, text)?;
        Ok(source)
    };
    (0..MODULE_COUNT).map(write_module).collect()
}

/// The text of a header with every standard header that a project may use.
pub fn standard_headers() -> String {
    let names = TRAITS.iter().flat_map(|it| it.headers).chain(["string"]);
    names.map(|name| format!("#include <{name}>\n")).collect()
}
