// System headers that were parsed once, in some order, for all the files that include any of them.
//
// Their declarations stay in Clang's memory, but no lookup finds them and their macros are gone.
// When a file includes such a header, the preprocessor gets an outline of it: its directives, and a
// mark for each stretch of text between them (outline.h). So macros, conditions, search paths and
// dependency files work as ever. At each mark that it reaches, the declarations which that stretch
// made are put where lookups find them, provided that it would have been read alike (inclusion.h).
//
// recording.h adds headers. availability.h and contradictions.h see to it that a file is not
// affected by what it left out, and that the headers would not have been affected by the file.
#pragma once

#include "attempt.h"
#include "savings.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclContextInternals.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/ADT/Hashing.h"
#include <deque>

namespace cxxlift {

using ReadingId = uint32_t;
constexpr ReadingId no_reading = ~0u;

// A name in a namespace.
using Slot = std::pair<const clang::DeclContext *, clang::DeclarationName>;

// What has been opened around a place in the text, and not yet closed.
struct Nesting {
  enum class Kind : uint8_t { End, Namespace, Linkage, Visibility };
  // One opening, or the end of the last. The value tells namespaces, linkages or visibilities
  // apart.
  struct Step {
    Kind kind;
    uint64_t value = 0;
  };
  static constexpr uint64_t c_linkage = 1, default_visibility = 1;

  llvm::SmallVector<Step, 8> open;

  // The innermost value of a kind.
  std::optional<uint64_t> last(Kind kind) const {
    for (const Step &step : llvm::reverse(open))
      if (step.kind == kind)
        return step.value;
    return std::nullopt;
  }

  // Fails at an end that has no beginning.
  bool take(Step step) {
    if (step.kind != Kind::End)
      open.push_back(step);
    else if (open.empty())
      return false;
    else
      open.pop_back();
    return true;
  }
};

// A declaration that lookups in a namespace find.
struct Member {
  Slot slot;
  clang::NamedDecl *decl;
  // The declarations of one entity in one namespace have the same number.
  uint32_t entity;
  // A later declaration has all that the earlier ones gave the entity.
  uint32_t age;
  enum class Kind : uint8_t { Ordinary, Namespace, Friend, Shadow } kind;
};

// One parse of a stretch of text.
struct Reading {
  // An identifier that it met, and the fingerprint of the macro of that name.
  struct Word {
    const clang::IdentifierInfo *name;
    uint64_t macro;
    // It may stand before a parenthesis. If not, a macro with parameters is as good as none.
    bool may_be_called;
  };

  // Whether it is the standard library's, whose headers mean the same in any order.
  bool is_standard;
  // It may start and end in the middle of a declaration.
  ReadingId continues = no_reading;
  bool is_continued = false;
  // What it started in, and whether that had any effect.
  uint64_t space, linkage, visibility;
  bool heeds_linkage = false, heeds_visibility = false;
  // The C++ library includes some of C's headers under `#pragma GCC visibility push(default)`,
  // unless the file was first. These declarations are kept without its effect, and get it when they
  // are shown.
  std::vector<clang::NamedDecl *> exposable;

  std::vector<Word> words;
  std::vector<Saving> savings;
  std::vector<Nesting::Step> steps;
  std::vector<Member> members;
  // Its partial specialisations, which their templates list only while it is included.
  std::vector<clang::ClassTemplatePartialSpecializationDecl *> partial_classes;
  std::vector<clang::VarTemplatePartialSpecializationDecl *> partial_variables;
  // The definitions that an object may have to hold although nothing refers to them.
  std::vector<const clang::Decl *> roots;

  // These are kept for the readings that are not standard.
  std::vector<const clang::Decl *> uses;
  std::vector<Slot> lookups, needed_names;
};

struct Header;

// The text between two directives.
struct Stretch {
  const Header *header;
  uint32_t begin, end;
  // It has no braces, so it defines no class or function.
  bool is_flat = true;
  bool has_pragma = false;
  // A fingerprint of its tokens.
  uint64_t spelling = 0;
  llvm::SmallVector<ReadingId, 1> readings;
};

// What changes when a file is written or replaced.
using Stamp = std::array<int64_t, 6>;

struct Header {
  // Empty if the file was too young for its times to be trusted.
  std::optional<Stamp> stamp;
  clang::SrcMgr::ContentCache *contents = nullptr;
  std::string outline;
  uint32_t first_stretch = 0, stretch_count = 0;
  // Where each stretch begins and ends, close together because they are searched so often.
  std::vector<uint32_t> bounds;
  bool is_standard = false;
  // A file that its guard kept empty tells nothing about its text.
  bool has_been_read = false;
  bool is_once = false;
  const clang::IdentifierInfo *guard = nullptr;
};

struct Library {
  // One time that a header was entered, and the reading of each of its stretches.
  struct Visit {
    Header *header;
    std::vector<ReadingId> readings;
  };

  llvm::StringMap<Header> headers;
  std::deque<Stretch> stretches;
  std::deque<Reading> readings;
  llvm::DenseMap<clang::FileID, Visit> visits;
  // A reading of each flat stretch of the C library, by its spelling.
  llvm::DenseMap<uint64_t, ReadingId> flat_readings;

  // Everything of the library's lies below these, in the arena and among source locations.
  uintptr_t end_of_memory = 0;
  clang::SourceLocation::UIntTy end_of_locations = 0;

  llvm::DenseMap<const clang::IdentifierInfo *, const clang::TypedefNameDecl *> global_aliases;
  // What Sema declares by itself, which every file has.
  std::vector<Member> implicit_members;
  llvm::SetVector<clang::DeclContext *> scopes;
  llvm::DenseMap<std::pair<const clang::DeclContext *, const clang::Decl *>, uint32_t> entities;
  uint32_t member_count = 0;
  // When the current file came to each reading, counted from 1, or else 0.
  std::vector<uint32_t> turns;
  // The member that stands for each entity now.
  std::vector<const Member *> shown;

  // The macros as the last header left them, for those that are added after it.
  clang::Preprocessor::MacroMap macros;
  // The macros that headers other than the standard library's ask about.
  llvm::DenseSet<const clang::IdentifierInfo *> switches;

  // Who looked each name up, and who declared functions of that name outside the standard library.
  llvm::DenseMap<Slot, llvm::SmallVector<ReadingId, 2>> seekers, declarers;

  // What each instantiation uses, by canonical declarations.
  llvm::DenseMap<const clang::Decl *, llvm::SmallVector<const clang::Decl *, 2>> uses;
  // The instantiations that drew a warning or would give an object a definition, and their users.
  llvm::DenseSet<const clang::Decl *> unfit;
  // Where a function or a variable was named in an `extern template`.
  llvm::DenseMap<const clang::Decl *, clang::SourceLocation> made_extern;

  // What instantiations took for granted: the outcome of lookups, each with the end of the
  // locations before the header that asked, and that these had no definitions, each with what waits
  // for that.
  llvm::DenseMap<Slot, clang::SourceLocation::UIntTy> assumed_lookups;
  llvm::MapVector<const clang::Decl *, llvm::SmallVector<clang::ValueDecl *, 1>> assumed_undefined;
  // The names that were sought for an argument which converts to anything, marked as lookups are.
  llvm::DenseMap<clang::DeclarationName, clang::SourceLocation::UIntTy> sought_for_anything;

  bool owns(const void *object) const {
    return reinterpret_cast<uintptr_t>(object) - arena::base < end_of_memory;
  }

  bool covers(clang::SourceLocation at) const {
    return at.isValid() && at.getOffset() < end_of_locations;
  }

  // The place of a stretch in its header.
  std::optional<uint32_t> stretch_at(const Header &header, uint32_t offset) const {
    size_t passed = llvm::upper_bound(header.bounds, offset) - header.bounds.begin();
    return passed % 2 == 1 ? std::optional<uint32_t>(passed / 2) : std::nullopt;
  }

  ReadingId reading_at(const clang::SourceManager &sources, clang::SourceLocation at) const {
    if (at.isInvalid())
      return no_reading;
    auto [file, offset] = sources.getDecomposedExpansionLoc(at);
    auto visit = visits.find(file);
    if (visit == visits.end())
      return no_reading;
    auto stretch = stretch_at(*visit->second.header, offset);
    return stretch ? visit->second.readings[*stretch] : no_reading;
  }

  // Whether a place is in text that the current file has not included.
  bool leaves_out(const clang::SourceManager &sources, clang::SourceLocation at) const {
    ReadingId id = covers(at) ? reading_at(sources, at) : no_reading;
    return id != no_reading && turns[id] == 0;
  }

  // Lets lookups find a member, unless they find a better declaration of its entity.
  void show(const Member &member) {
    using Kind = Member::Kind;
    const Member *&current = shown[member.entity];
    clang::StoredDeclsList &list = (*member.slot.first->getLookupPtr())[member.slot.second];
    if (current) {
      if (member.kind == Kind::Namespace || member.kind == Kind::Friend ||
          (current->kind != Kind::Friend && current->age >= member.age))
        return;
      list.addOrReplaceDecl(member.decl);
    } else {
      // A friend is an ordinary name only by virtue of an earlier declaration.
      constexpr unsigned ordinary =
          clang::Decl::IDNS_Ordinary | clang::Decl::IDNS_Tag | clang::Decl::IDNS_Type;
      if (member.kind == Kind::Friend && member.decl->isInIdentifierNamespace(ordinary))
        member.decl->IdentifierNamespace &= ~ordinary;
      list.prependDeclNoReplace(member.decl);
    }
    current = &member;
  }

  template <class Partial> static auto &list_of(Partial *partial) {
    return partial->getSpecializedTemplate()->getPartialSpecializations().Vector;
  }

  // Calls `change` with each partial specialisation of a reading that its template lists, or does
  // not.
  template <class Change>
  static void for_each_partial(const Reading &reading, bool is_listed, Change change) {
    auto take = [&](auto *partial) {
      if (llvm::is_contained(list_of(partial), partial) == is_listed)
        change(list_of(partial), partial);
    };
    llvm::for_each(reading.partial_classes, take);
    llvm::for_each(reading.partial_variables, take);
  }

  static void show_partials(const Reading &reading) {
    for_each_partial(reading, false, [](auto &list, auto *partial) { list.push_back(partial); });
  }

  void hide_all() {
    for (clang::DeclContext *scope : scopes)
      for (auto &[name, list] : *scope->buildLookup())
        list.Data = {};
    shown.assign(entities.size(), nullptr);
    for (const Member &member : implicit_members)
      show(member);
    turns.assign(readings.size(), 0);
    for (const Reading &reading : readings)
      for_each_partial(reading, true,
                       [](auto &list, auto *partial) { llvm::erase(list, partial); });
  }

  void show_all() {
    for (const Reading &reading : readings) {
      show_partials(reading);
      for (const Member &member : reading.members)
        show(member);
    }
  }
};

// Tells the definitions of macros apart.
class Fingerprints {
  llvm::DenseMap<const clang::MacroInfo *, uint64_t> known;
  // The bit of a macro without parameters, and of a poisoned name.
  static constexpr uint64_t always_acts = 1;

public:
  // Whether a word is read as it was.
  bool fits(const clang::Preprocessor &preprocessor, const Reading::Word &word) {
    uint64_t now = of(preprocessor, *word.name);
    return now == word.macro || (!word.may_be_called && ((now | word.macro) & always_acts) == 0);
  }

  uint64_t of(const clang::Preprocessor &preprocessor, const clang::IdentifierInfo &name) {
    if (!name.hasMacroDefinition())
      return name.isPoisoned() ? always_acts : 0;
    const clang::MacroInfo &macro = *preprocessor.getMacroInfo(&name);
    uint64_t &print = known[&macro];
    if (print == 0) {
      llvm::hash_code code =
          llvm::hash_combine(macro.isBuiltinMacro(), macro.isFunctionLike(), macro.isVariadic(),
                             llvm::hash_combine_range(macro.params()));
      for (const clang::Token &token : macro.tokens())
        code = llvm::hash_combine(code, spelling_of(token), token.hasLeadingSpace());
      print = size_t(code) << 2 | 2 | (macro.isFunctionLike() ? 0 : always_acts);
    }
    return print;
  }

  static llvm::hash_code spelling_of(const clang::Token &token) {
    if (token.isLiteral() && token.getLiteralData())
      return llvm::hash_value(llvm::StringRef(token.getLiteralData(), token.getLength()));
    return llvm::hash_combine(token.getKind(),
                              token.isAnnotation() ? nullptr : token.getIdentifierInfo());
  }
};

} // namespace cxxlift
