// What cxxlift adds to a precompiled header, in a block that Clang sets aside for extensions.
//
// A note is a list of declarations, of numbers or of names. state.h says what each one is for.
#pragma once

#include "decl.h"
#include "recorder.h"

#include "clang/Serialization/ASTReader.h"
#include "clang/Serialization/ASTWriter.h"
#include "clang/Serialization/ModuleFileExtension.h"
#include "llvm/Support/Endian.h"

namespace cxxlift {

enum class Note : unsigned {
  // Every leaf that Sema handed over, in order, and those of them that an object must define.
  Leaves,
  RequiredLeaves,
  VTables,
  PushedMacros,
  PushedMacroAges,
  Count,
};

class Notes final : public llvm::RTTIExtends<Notes, clang::ModuleFileExtension> {
  static constexpr unsigned first_record = clang::serialization::FIRST_EXTENSION_RECORD_ID;
  template <class T> using PerNote = std::array<T, unsigned(Note::Count)>;

  // The notes of one of the precompiled headers that have been loaded.
  struct Page {
    clang::ASTReader &reader;
    clang::serialization::ModuleFile &file;
    PerNote<llvm::StringRef> notes;

    llvm::ArrayRef<llvm::support::ulittle64_t> numbers(Note note) const {
      llvm::StringRef blob = notes[unsigned(note)];
      return {reinterpret_cast<const llvm::support::ulittle64_t *>(blob.data()), blob.size() / 8};
    }

    clang::GlobalDeclID id(uint64_t number) const {
      return reader.getGlobalDeclID(file, clang::LocalDeclID::get(reader, file, number));
    }
  };

  struct Writer final : clang::ModuleFileExtensionWriter {
    Notes &notes;
    clang::ASTWriter &ast;

    Writer(Notes &notes, clang::ASTWriter &ast)
        : ModuleFileExtensionWriter(&notes), notes(notes), ast(ast) {}

    void writeExtensionContents(clang::Sema &, llvm::BitstreamWriter &stream) override {
      // A declaration has its number only now. One that has none is out of every reader's reach.
      for (auto [note, decl] : notes.unnumbered)
        if (uint64_t id = ast.getDeclID(decl).getRawValue())
          notes.add(note, id);
      auto format = std::make_shared<llvm::BitCodeAbbrev>();
      format->Add(llvm::BitCodeAbbrevOp(llvm::BitCodeAbbrevOp::Fixed, 8));
      format->Add(llvm::BitCodeAbbrevOp(llvm::BitCodeAbbrevOp::Blob));
      unsigned abbreviation = stream.EmitAbbrev(std::move(format));
      for (auto [index, blob] : llvm::enumerate(notes.taken))
        stream.EmitRecordWithBlob(abbreviation, std::array<uint64_t, 1>{first_record + index}, blob);
    }
  };

  std::vector<Page> pages;
  PerNote<std::string> taken;
  std::vector<std::pair<Note, const clang::Decl *>> unnumbered;

public:
  static inline char ID = 0;

  // Whether the header that is being written can stand for its text.
  bool is_faithful = true;

  // The notes of a compilation, if it reads or writes a precompiled header.
  static Notes *of(clang::CompilerInstance &compiler) {
    for (auto &extension : compiler.getFrontendOpts().ModuleFileExtensions)
      if (auto *notes = llvm::dyn_cast<Notes>(extension.get()))
        return notes;
    return nullptr;
  }

  static void attach(clang::CompilerInvocation &invocation) {
    invocation.getFrontendOpts().ModuleFileExtensions.push_back(std::make_shared<Notes>());
  }

  // The major version changes with the meaning of the notes that hand-made headers have, and with the
  // layouts that Sema has folded into them.
  clang::ModuleFileExtensionMetadata getExtensionMetadata() const override {
    return {"cxxlift.notes", 2, 0, is_faithful ? "" : "unfaithful"};
  }

  // Whether an extension's block holds notes that can be read, of a header that is faithful.
  static bool is_usable(const clang::ModuleFileExtensionMetadata &found) {
    clang::ModuleFileExtensionMetadata ours = Notes().getExtensionMetadata();
    return found.BlockName == ours.BlockName && found.MajorVersion == ours.MajorVersion &&
           found.UserInfo == ours.UserInfo;
  }

  void add(Note note, const clang::Decl &decl) { unnumbered.emplace_back(note, &decl); }
  void add(Note note, llvm::StringRef name) { (taken[unsigned(note)] += name) += '\0'; }
  void add(Note note, uint64_t number) {
    llvm::support::ulittle64_t stored(number);
    taken[unsigned(note)].append(reinterpret_cast<const char *>(&stored), sizeof stored);
  }

  std::unique_ptr<clang::ModuleFileExtensionWriter>
  createExtensionWriter(clang::ASTWriter &ast) override {
    return std::make_unique<Writer>(*this, ast);
  }

  std::unique_ptr<clang::ModuleFileExtensionReader>
  createExtensionReader(const clang::ModuleFileExtensionMetadata &metadata, clang::ASTReader &reader,
                        clang::serialization::ModuleFile &file,
                        const llvm::BitstreamCursor &start) override {
    llvm::BitstreamCursor stream(start);
    Page page{reader, file};
    for (llvm::StringRef &blob : page.notes) {
      llvm::SmallVector<uint64_t, 1> fields;
      auto entry = llvm::expectedToOptional(stream.advanceSkippingSubblocks());
      if (!entry || entry->Kind != llvm::BitstreamEntry::Record ||
          !llvm::expectedToOptional(stream.readRecord(entry->ID, fields, &blob)))
        return nullptr;
    }
    if (is_usable(metadata))
      pages.push_back(page);
    return nullptr;
  }

  // Whether each precompiled header that has been loaded came with notes.
  bool is_complete(clang::CompilerInstance &compiler) const {
    auto reader = compiler.getASTReader();
    auto is_header = [](auto &file) { return file.Kind == clang::serialization::MK_PCH; };
    return !reader || size_t(llvm::count_if(reader->getModuleManager(), is_header)) == pages.size();
  }

  // Numbers and names describe a state, so only those of the last header count.
  std::vector<uint64_t> numbers(Note note) const {
    if (pages.empty())
      return {};
    return {pages.back().numbers(note).begin(), pages.back().numbers(note).end()};
  }

  std::vector<llvm::StringRef> names(Note note) const {
    std::vector<llvm::StringRef> found;
    for (llvm::StringRef rest = pages.empty() ? "" : pages.back().notes[unsigned(note)]; !rest.empty();)
      std::tie(found.emplace_back(), rest) = rest.split('\0');
    return found;
  }

  // A declaration that Clang has had no reason to read is as it was when the header was written.
  enum class Which { All, AlreadyRead };

  std::vector<clang::Decl *> declarations(Note note, Which which) const {
    std::vector<clang::Decl *> found;
    for (const Page &page : pages)
      for (uint64_t number : page.numbers(note))
        if (clang::Decl *decl = which == Which::All ? page.reader.GetDecl(page.id(number))
                                                    : page.reader.GetExistingDecl(page.id(number)))
          found.push_back(decl);
    return found;
  }
};

std::vector<const clang::Decl *> precompiled_leaves(const Unit &unit, Search search) {
  Notes *notes = Notes::of(unit.compiler);
  if (!notes)
    return {};
  // What was not required then and has not been read since is not required now.
  notes->declarations(Note::RequiredLeaves, Notes::Which::All);
  auto leaves = notes->declarations(
      Note::Leaves, search == Search::All ? Notes::Which::All : Notes::Which::AlreadyRead);
  return {leaves.begin(), leaves.end()};
}

inline bool has_required_definition(const Unit &unit, const clang::Decl &leaf) {
  bool is_found = false;
  for_each_definition(leaf, [&](const clang::Decl &decl) { is_found |= is_required(unit, decl); });
  return is_found;
}

// Takes the notes that every precompiled header has.
inline void note_definitions(const Unit &unit, Notes &notes) {
  auto note_if_required = [&](const clang::Decl &leaf) {
    if (has_required_definition(unit, leaf))
      notes.add(Note::RequiredLeaves, leaf);
  };
  // This header may have used a variable of one that it builds on.
  for (const clang::Decl *leaf : precompiled_leaves(unit, Search::Required))
    note_if_required(*leaf);
  for (const clang::Decl *decl : unit.declarations)
    for_each_leaf(*decl, [&](const clang::Decl &leaf) {
      notes.add(Note::Leaves, leaf);
      note_if_required(leaf);
    });
  for (const clang::Decl *record : unit.vtables)
    notes.add(Note::VTables, *record);
}

inline void replay_vtables(const Notes &notes, clang::ASTConsumer &consumer) {
  for (clang::Decl *record : notes.declarations(Note::VTables, Notes::Which::All))
    consumer.HandleVTable(llvm::cast<clang::CXXRecordDecl>(record));
}

} // namespace cxxlift
