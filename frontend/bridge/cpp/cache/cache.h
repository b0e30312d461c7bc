// Clang's part in the header cache. The Rust half is src/cache.rs.
//
// The cache is made of copies of Clang's own memory (arena.h, engine.h), of two kinds. The library
// holds system headers for any file (library.h). A checkpoint is the state after the directives
// that a file starts with (compilation.h), and is stored as the pages in which it differs from the
// library.
#pragma once

#include "job.h"
#include "unit.h"

#include "cxxlift-clang-bridge/src/cache.rs.h"

#include "census.h"
#include "compilation.h"
#include "default_arguments.h"
#include "growth.h"
#include "options.h"

namespace cxxlift {

inline bool arena_is_possible() { return arena::is_possible(); }
inline bool arena_claim() { return arena::claim(); }
inline size_t arena_seal() { return arena::seal(); }
inline void arena_continue_from(size_t size) { arena::continue_from(size); }
inline size_t arena_address() { return arena::base; }
inline bool arena_map(int32_t file, uint64_t file_offset, size_t offset, size_t length) {
  return arena::map(file, file_offset, offset, length);
}

// One call from Rust, in which the engine runs.
template <class Work> Obstacle with_engine(const Job &job, Watcher &watcher, Work work) {
  std::optional<Revision> layouts;
  path_watcher = census_watcher = &watcher;
  Obstacle obstacle = attempt([&] {
    Engine *&engine = Engine::current();
    if (!engine)
      engine = new Engine(job.invocation);
    layouts.emplace(engine->compiler);
    work(*engine);
  });
  observer = lookup_observer = nullptr;
  availability = nullptr;
  path_watcher = census_watcher = nullptr;
  return obstacle;
}

inline Compilation *compilation_of(Engine &engine) {
  return static_cast<Compilation *>(engine.compiler.getDiagnostics().getClient());
}

inline Obstacle grow_library(const Job &job, rust::Slice<const uint8_t> kept_switches,
                             rust::Slice<const uint8_t> names, Watcher &watcher, size_t &added,
                             bool &has_grown) {
  return with_engine(job, watcher, [&](Engine &engine) {
    path_watcher = nullptr;
    auto &growth = *new Growth(engine, options_for_growth(job, string_ref(kept_switches)));
    for (llvm::StringRef name : llvm::split(string_ref(names).drop_back(), '\0')) {
      growth.add(name);
      ++added;
    }
    has_grown = growth.end();
  });
}

inline Obstacle grant_wishes(const Job &job, rust::Slice<const uint32_t> lists, Watcher &watcher) {
  return with_engine(job, watcher, [&](Engine &engine) {
    path_watcher = nullptr;
    auto &growth = *new Growth(engine, options_for_growth(job, ""));
    for (llvm::ArrayRef<uint32_t> rest(lists.data(), lists.size()); !rest.empty();
         rest = rest.drop_front(1 + rest[0]))
      growth.grant(rest.slice(1, rest[0]));
    growth.end();
  });
}

void list_wishes(const Unit &unit) {
  if (!census_watcher)
    return;
  WishWriter list(unit);
  has_instantiated(*census_watcher, {list.words.data(), list.words.size()}, list.wish_count);
}

inline bool library_mentions(rust::Slice<const uint8_t> name) {
  Engine &engine = *Engine::current();
  const clang::IdentifierTable &words = engine.compiler.getPreprocessor().getIdentifierTable();
  auto found = words.find(string_ref(name));
  return found != words.end() && engine.library.owns(found->second);
}

inline Obstacle begin_compilation(const Job &job, bool shares_only_standard, Watcher &watcher) {
  return with_engine(job, watcher, [&](Engine &engine) {
    (new Compilation(engine, shares_only_standard))->begin(job);
  });
}

inline Obstacle parse_directives(const Job &job, rust::Slice<const uint32_t> lines,
                                 rust::Slice<const uint8_t> text, Watcher &watcher,
                                 Progress &progress) {
  return with_engine(job, watcher, [&](Engine &engine) {
    Compilation &compilation = *compilation_of(engine);
    compilation.resume(job, {lines.data(), lines.size()});
    unsigned tokens = engine.compiler.getPreprocessor().getTokenCount();
    compilation.parse_directives(string_ref(text));
    progress.tokens = engine.compiler.getPreprocessor().getTokenCount() - tokens;
    compilation.prepare_for_saving();
    progress.has_messages = compilation.has_messages();
  });
}

inline Obstacle finish_compilation(const Job &job, rust::Slice<const uint32_t> lines,
                                   rust::Slice<const uint8_t> skipped, Watcher &watcher) {
  return with_engine(job, watcher, [&](Engine &engine) {
    path_watcher = nullptr;
    Compilation &compilation = *compilation_of(engine);
    compilation.resume(job, {lines.data(), lines.size()});
    compilation.parse_rest(string_ref(skipped));
    arena::Scope outside(false);
    compilation.accept(job);
  });
}

inline bool has_used_other_libraries() {
  return compilation_of(*Engine::current())->has_used_other_libraries();
}

inline bool compile_plainly(const Job &job, Watcher &watcher) {
  census_watcher = &watcher;
  job.outcome = job.run(std::make_shared<CensusInstaller>());
  census_watcher = nullptr;
  return *job.outcome;
}

} // namespace cxxlift
