// Lets a file include the library's headers without parsing them. library.h has the idea.
#pragma once

#include "availability.h"
#include "contradictions.h"
#include "nesting.h"
#include "observer.h"
#include "outline.h"

#include "clang/Frontend/CompilerInstance.h"

namespace cxxlift {

class Inclusion final : public Observer {
  using Kind = Nesting::Kind;

  // A declaration that is not the library's, and how many readings came before it.
  struct Newcomer {
    Slot slot;
    const clang::NamedDecl *decl;
    uint32_t turn;
  };

  Library &library;
  Unit &unit;
  clang::Sema &sema;
  clang::SourceManager &sources;
  Availability available;
  Contradictions contradictions;
  Fingerprints fingerprints;

  bool shares_only_standard;
  // Whether the outline of a header outside the standard library has been used.
  bool has_other_outlines = false;
  // The outline or the text that is about to be entered is the standard library's.
  bool is_next_standard = false;
  llvm::DenseMap<const clang::FileEntry *, const Header *> substituted;
  llvm::DenseSet<clang::FileID> outlines, standard_files, standard_stretches;

  // What the marks so far have left open.
  Nesting nesting;
  ReadingId last = no_reading;
  // The marks that the parser has yet to reach, each with what others had opened around it.
  struct Mark {
    ReadingId reading;
    std::optional<uint64_t> linkage, visibility;
  };
  std::deque<Mark> waiting;
  // The parser looks at the module of their tokens.
  clang::Module no_module;
  uint32_t turn = 0;
  std::vector<ReadingId> other_readings;

  llvm::DenseSet<Slot> newcomers_slots;
  std::vector<Newcomer> newcomers;

  bool is_in_declaration() const {
    return last != no_reading && library.readings[last].is_continued;
  }

  bool fits(ReadingId id) {
    const Reading &reading = library.readings[id];
    return reading.continues == (is_in_declaration() ? last : no_reading) &&
           reading.space == nesting.last(Kind::Namespace).value_or(0) &&
           llvm::all_of(reading.words, [&](const Reading::Word &word) {
             return fingerprints.fits(sema.PP, word);
           });
  }

  // The C library declares some things in whichever of several headers comes first.
  std::optional<ReadingId> choose_reading(const Stretch &stretch) {
    for (ReadingId id : stretch.readings)
      if ((stretch.is_flat || library.turns[id] == 0) && fits(id))
        return id;
    auto twin = library.flat_readings.find(stretch.spelling);
    if (stretch.header->is_standard && twin != library.flat_readings.end() && fits(twin->second))
      return twin->second;
    return std::nullopt;
  }

  // What a `#pragma GCC visibility` outside the outlines says. Sema tells only by marking a
  // declaration.
  uint64_t parsers_visibility() {
    if (!sema.VisContext)
      return 0;
    auto *probe = clang::EmptyDecl::Create(sema.Context, sema.CurContext, {});
    sema.AddPushedVisibilityAttribute(probe);
    auto *given = probe->getAttr<clang::VisibilityAttr>();
    return !given                                                     ? 0
           : given->getVisibility() == clang::VisibilityAttr::Default ? Nesting::default_visibility
                                                                      : ~0ull;
  }

  // Where all is visible anyway, it is all the same whether a pragma says so.
  void take_visibility(const Reading &reading, uint64_t now) {
    const clang::LangOptions &language = sema.getLangOpts();
    bool is_plain = std::max(now, reading.visibility) <= Nesting::default_visibility;
    if (is_plain && language.getValueVisibilityMode() == clang::DefaultVisibility &&
        language.getTypeVisibilityMode() == clang::DefaultVisibility &&
        !language.InlineVisibilityHidden)
      return;
    demand(now == reading.visibility ||
               (!reading.heeds_visibility && (is_plain || reading.exposable.empty())),
           Obstacle::Surroundings);
    if (now == Nesting::default_visibility)
      for (clang::NamedDecl *decl : reading.exposable)
        for (clang::Decl *each : decl->redecls())
          if (!each->hasAttr<clang::VisibilityAttr>())
            each->addAttr(clang::VisibilityAttr::CreateImplicit(sema.Context,
                                                                clang::VisibilityAttr::Default));
  }

  // Gives the parser a few declarations that the library has no reading of.
  void parse(const Stretch &stretch, clang::SourceLocation mark) {
    demand((stretch.is_flat || (stretch.header->is_standard && stretch.readings.empty())) &&
               !stretch.has_pragma && !is_in_declaration() && !nesting.last(Kind::Namespace) &&
               nesting.last(Kind::Visibility).value_or(0) <= Nesting::default_visibility,
           Obstacle::Macros);
    clang::SrcMgr::ContentCache &contents = *stretch.header->contents;
    clang::FileID file =
        sources.createFileIDImpl(contents, contents.Filename, mark, clang::SrcMgr::C_System, 0, 0);
    if (stretch.header->is_standard)
      standard_stretches.insert(file);
    outlines.insert(file);

    std::vector<clang::Token> tokens;
    auto add = [&](clang::tok::TokenKind kind, llvm::StringRef text) {
      clang::Token &token = tokens.emplace_back();
      token.startToken();
      token.setKind(kind);
      sema.PP.CreateString(text, token, mark, mark);
      if (token.is(clang::tok::raw_identifier))
        sema.PP.LookUpIdentifierInfo(token);
    };
    std::optional<uint64_t> linkage = nesting.last(Kind::Linkage);
    if (linkage) {
      add(clang::tok::raw_identifier, "extern");
      add(clang::tok::string_literal, linkage == Nesting::c_linkage ? "\"C\"" : "\"C++\"");
      add(clang::tok::l_brace, "{");
    }
    llvm::StringRef text = *contents.getBufferDataIfLoaded();
    clang::Lexer lexer(sources.getLocForStartOfFile(file), sema.getLangOpts(), text.begin(),
                       text.begin() + stretch.begin, text.end());
    while (lexer.getCurrentBufferOffset() < stretch.end) {
      lexer.LexFromRawLexer(tokens.emplace_back());
      if (tokens.back().is(clang::tok::raw_identifier))
        sema.PP.LookUpIdentifierInfo(tokens.back());
    }
    if (linkage)
      add(clang::tok::r_brace, "}");
    auto stream = std::make_unique<clang::Token[]>(tokens.size());
    llvm::copy(tokens, stream.get());
    sema.PP.EnterTokenStream(std::move(stream), tokens.size(), false, false);
  }

  // Whether a newcomer and a member of the same name are two things, or else one that is harmless
  // to declare twice.
  bool can_coexist(const clang::NamedDecl &newcomer, const clang::NamedDecl &member) const {
    using namespace clang;
    const NamedDecl *one = newcomer.getUnderlyingDecl(), *other = member.getUnderlyingDecl();
    if (isa<BaseUsingDecl, UsingDirectiveDecl>(one) ||
        isa<BaseUsingDecl, UsingDirectiveDecl>(other))
      return true;
    if (isa<TypedefNameDecl>(one) && isa<TypedefNameDecl>(other))
      return sema.Context.hasSameType(cast<TypedefNameDecl>(one)->getUnderlyingType(),
                                      cast<TypedefNameDecl>(other)->getUnderlyingType());
    if (one->getCanonicalDecl() == other->getCanonicalDecl())
      return isa<NamespaceDecl>(one) || isa<UsingShadowDecl>(newcomer) ||
             isa<UsingShadowDecl>(member);
    if (isa<TagDecl>(one) != isa<TagDecl>(other) && (isa<ValueDecl>(one) || isa<ValueDecl>(other)))
      return true;
    const FunctionDecl *first = one->getAsFunction(), *second = other->getAsFunction();
    auto have_same_type = [&](auto *a, auto *b) {
      return sema.Context.hasSameUnqualifiedType(a->getType(), b->getType());
    };
    return first && second && !(first->isExternC() && second->isExternC()) &&
           !std::equal(first->param_begin(), first->param_end(), second->param_begin(),
                       second->param_end(), have_same_type);
  }

  // Whether the C library has declared one of its functions again, in text that was parsed.
  bool stands_in_for(const clang::NamedDecl &newcomer, const clang::NamedDecl &member) const {
    auto *first = llvm::dyn_cast<clang::FunctionDecl>(&newcomer);
    auto *second = llvm::dyn_cast<clang::FunctionDecl>(&member);
    return first && second && first->isExternC() && second->isExternC() && !second->isUsed() &&
           !second->isDefined() && is_usual_standard(newcomer) &&
           !second->hasAttr<clang::AsmLabelAttr>() &&
           sema.Context.hasSameType(first->getType(), second->getType());
  }

  // A stretch that had to be parsed may give a type another meaning than the library knows.
  bool is_usual_standard(const clang::Decl &decl) const {
    clang::FileID file = sources.getDecomposedExpansionLoc(decl.getLocation()).first;
    if (!standard_stretches.contains(file))
      return standard_files.contains(file);
    auto *alias = llvm::dyn_cast<clang::TypedefNameDecl>(&decl);
    const clang::TypedefNameDecl *usual =
        alias ? library.global_aliases.lookup(alias->getIdentifier()) : nullptr;
    return usual ? can_coexist(*alias, *usual) : alias || llvm::isa<clang::FunctionDecl>(decl);
  }

  void show(const Member &member) {
    if (member.kind == Member::Kind::Shadow &&
        llvm::all_of(member.decl->getUnderlyingDecl()->redecls(),
                     [&](auto *target) { return available.leaves_out(*target); }))
      return;
    if (newcomers_slots.contains(member.slot))
      for (const clang::NamedDecl *found : member.slot.first->lookup(member.slot.second)) {
        if (library.owns(found))
          continue;
        if (stands_in_for(*found, *member.decl))
          return;
        demand(can_coexist(*found, *member.decl), Obstacle::Declaration);
        if (member.kind == Member::Kind::Namespace)
          return;
      }
    library.show(member);
  }

  bool is_sought_after(Slot slot, uint32_t turn, bool standard_counts = true) const {
    auto seekers = library.seekers.find(slot);
    return seekers != library.seekers.end() && llvm::any_of(seekers->second, [&](ReadingId id) {
             return library.turns[id] > turn &&
                    (standard_counts || !library.readings[id].is_standard);
           });
  }

  // A header was read without what the file declares above its `#include`.
  bool would_have_been_found(const Newcomer &newcomer) const {
    auto *directive = llvm::dyn_cast<clang::UsingDirectiveDecl>(newcomer.decl);
    if (!directive)
      return is_sought_after(newcomer.slot, newcomer.turn) &&
             contradictions.matters(*newcomer.decl);
    const clang::DeclContext *used = directive->getNominatedNamespace()->getPrimaryContext();
    const clang::DeclContext *seen_in = directive->getCommonAncestor()->getPrimaryContext();
    if (!library.owns(newcomer.slot.first))
      return false;
    // The standard library's operators and functions are found by their arguments in any case.
    if (library.owns(used))
      return used->getLookupPtr() && llvm::any_of(*used->getLookupPtr(), [&](auto &entry) {
               auto is_foreign_object = [&](const clang::NamedDecl *found) {
                 const clang::NamedDecl *target = found->getUnderlyingDecl();
                 return !target->getAsFunction() &&
                        !llvm::isa<clang::BaseUsingDecl, clang::TypedefNameDecl>(target) &&
                        !target->getDeclContext()->getRedeclContext()->Equals(seen_in);
               };
               return is_sought_after({seen_in, entry.first}, newcomer.turn, false) &&
                      llvm::any_of(entry.second.getLookupResult(), is_foreign_object);
             });
    return llvm::any_of(newcomers, [&](const Newcomer &member) {
      return member.slot.first == used && !llvm::isa<clang::UsingDirectiveDecl>(member.decl) &&
             is_sought_after({seen_in, member.slot.second}, std::max(member.turn, newcomer.turn)) &&
             contradictions.matters(*member.decl);
    });
  }

  // Whether a reading would have seen other overloads than it did, for the order of the includes.
  bool is_out_of_order(ReadingId id) const {
    const Reading &seeker = library.readings[id];
    return llvm::any_of(seeker.lookups, [&](Slot slot) {
      auto declarers = library.declarers.find(slot);
      return declarers != library.declarers.end() && !llvm::is_contained(declarers->second, id) &&
             llvm::any_of(declarers->second, [&](ReadingId other) {
               uint32_t turn = library.turns[other];
               return turn != 0 && (turn < library.turns[id]) != (other < id);
             });
    });
  }

public:
  Inclusion(Library &library, Unit &unit, bool shares_only_standard)
      : library(library), unit(unit), sema(unit.compiler.getSema()), sources(sema.SourceMgr),
        available(library, sources), contradictions(library),
        shares_only_standard(shares_only_standard),
        no_module(clang::ModuleConstructorTag(), "", {}, nullptr, false, false, 0) {}

  const Availability &get_availability() const { return available; }
  bool has_used_other_libraries() const { return has_other_outlines; }

  // Whether a file's text or its place in the chain of includes is not the real one.
  bool is_outline(clang::FileID file) const { return outlines.contains(file); }

  // To be called at the end of the file, after its templates have been instantiated.
  void judge() {
    demand(nesting.open.empty() && !is_in_declaration(), Obstacle::Macros);
    for (ReadingId id : other_readings) {
      demand(!is_out_of_order(id), Obstacle::Order);
      for (const clang::Decl *decl : library.readings[id].uses)
        available.use(*decl);
    }
    available.judge();
    auto is_owned_here = [&](const clang::Decl *record) {
      return library.owns(record) && vtable_owner(unit, *record) == RawVTableOwner::ThisUnit;
    };
    auto is_now_defined = [](auto &entry) { return is_defined(*entry.first); };
    auto is_found = [&](auto &it) { return it.turn < turn && would_have_been_found(it); };
    demand(llvm::none_of(newcomers, is_found), Obstacle::Declaration);
    demand(!contradictions.exist(sema), Obstacle::Declaration);
    demand(llvm::none_of(library.assumed_undefined, is_now_defined), Obstacle::Declaration);
    demand(llvm::none_of(unit.vtables, is_owned_here), Obstacle::Declaration);
  }

  void InclusionDirective(clang::SourceLocation at, const clang::Token &, llvm::StringRef name,
                          bool, clang::CharSourceRange, clang::OptionalFileEntryRef file,
                          llvm::StringRef, llvm::StringRef, const clang::Module *, bool,
                          clang::SrcMgr::CharacteristicKind kind) override {
    if (!file)
      return;
    auto found = library.headers.find(file->getName());
    const Header *header = found == library.headers.end() ? nullptr : &found->second;
    if (header && (!header->has_been_read || !clang::SrcMgr::isSystem(kind) ||
                   (shares_only_standard && !header->is_standard)))
      header = nullptr;
    // The standard library's inner headers take it for granted that others have been included.
    demand(!header || !header->is_standard || name == "bits/stdc++.h" ||
               !(name.contains("bits/") || name.starts_with("__")) ||
               standard_files.contains(sources.getFileID(at)) ||
               sources.FileInfos.contains(*file) || name == "bits/c++config.h",
           Obstacle::NotIncluded);
    is_next_standard =
        clang::SrcMgr::isSystem(kind) &&
        (header ? header->is_standard
                : standard_files.contains(sources.getFileID(at)) ||
                      is_standard_header(name, file->getName(), kind,
                                         unit.compiler.getHeaderSearchOpts().ResourceDir));
    // A file keeps the text and the name that it first had.
    if (!header || sources.FileInfos.contains(*file))
      return;
    demand(is_unchanged(*header, file->getName()), Obstacle::Changed);
    substitute_text(sources, *file, header->outline);
    substituted[&file->getFileEntry()] = header;
    has_other_outlines |= !header->is_standard;
  }

  void LexedFileChanged(clang::FileID file, LexedFileChangeReason reason,
                        clang::SrcMgr::CharacteristicKind kind, clang::FileID,
                        clang::SourceLocation) override {
    bool is_entered = reason == LexedFileChangeReason::EnterFile;
    if (is_entered && std::exchange(is_next_standard, false))
      standard_files.insert(file);
    if (is_entered && substituted.contains(sources.getFileEntryForID(file))) {
      demand(clang::SrcMgr::isSystem(kind), Obstacle::Surroundings);
      outlines.insert(file);
    }
    // The parser knows nothing of what marks have opened.
    demand(outlines.contains(file) || (nesting.open.empty() && !is_in_declaration()),
           Obstacle::Surroundings);
  }

  // A library that is given a switch of its own is likely to read otherwise.
  void MacroDefined(const clang::Token &name, const clang::MacroDirective *) override {
    if (!has_other_outlines && !shares_only_standard &&
        library.switches.contains(name.getIdentifierInfo()) &&
        !sources.isInSystemHeader(name.getLocation()) &&
        sources.getFileID(name.getLocation()) != sema.PP.getPredefinesFileID())
      shares_only_standard = true;
  }

  void met_mark() override {
    clang::Token number, end;
    sema.PP.LexUnexpandedToken(number);
    size_t index;
    demand(
        outlines.contains(sema.PP.getCurrentFileLexer()->getFileID()) &&
            number.is(clang::tok::numeric_constant) &&
            !llvm::StringRef(number.getLiteralData(), number.getLength()).getAsInteger(10, index),
        Obstacle::Unsuitable);
    sema.PP.LexUnexpandedToken(end);
    const Stretch &stretch = library.stretches[index];
    std::optional<ReadingId> found = choose_reading(stretch);
    if (!found)
      return parse(stretch, number.getLocation());

    const Reading &reading = library.readings[last = *found];
    waiting.push_back({last, nesting.last(Kind::Linkage), nesting.last(Kind::Visibility)});
    for (Nesting::Step step : reading.steps)
      demand(nesting.take(step), Obstacle::Macros);
    for (const Saving &saving : reading.savings)
      demand(saving.repeat(sema.PP, number.getLocation()), Obstacle::Macros);
    // Sema may not have finished the last declaration, so the rest waits for the parser.
    sema.PP.EnterAnnotationToken(number.getLocation(), clang::tok::annot_module_include,
                                 &no_module);
  }

  void reached() override {
    demand(!waiting.empty(), Obstacle::Unsuitable);
    auto [id, marked_linkage, marked_visibility] = waiting.front();
    waiting.pop_front();
    const Reading &reading = library.readings[id];
    uint64_t linkage =
        marked_linkage.value_or(sema.CurContext->isExternCContext() ? Nesting::c_linkage : 0);
    uint64_t visibility = marked_visibility ? *marked_visibility : parsers_visibility();
    demand(sema.CurContext->getRedeclContext()->isTranslationUnit() &&
               has_no_pragma_in_force(sema) &&
               (!reading.heeds_linkage || linkage == reading.linkage),
           Obstacle::Surroundings);
    take_visibility(reading, visibility);
    if (library.turns[id] != 0)
      return demand(reading.roots.empty(), Obstacle::Macros);
    library.turns[id] = ++turn;
    for (const Member &member : reading.members)
      show(member);
    Library::show_partials(reading);
    llvm::append_range(unit.declarations, reading.roots);
    for (auto [scope, name] : reading.needed_names)
      demand(!scope->lookup(name).empty(), Obstacle::NotIncluded);
    if (!reading.is_standard)
      other_readings.push_back(id);
  }

  void AddedVisibleDecl(const clang::DeclContext *scope, const clang::Decl *decl) override {
    auto &named = *llvm::cast<clang::NamedDecl>(decl);
    if ((!scope->isFileContext() && !llvm::isa<clang::ExternCContextDecl>(scope)) ||
        sema.inTemplateInstantiation() ||
        (named.isImplicit() &&
         !llvm::isa<clang::UsingShadowDecl, clang::UsingDirectiveDecl>(named)))
      return;
    Slot slot{scope->getPrimaryContext(), named.getDeclName()};
    if (library.owns(slot.first))
      newcomers_slots.insert(slot);
    if (is_usual_standard(named))
      return;
    newcomers.push_back({slot, &named, turn});
    contradictions.declared(slot, named);
  }

  void
  AddedCXXTemplateSpecialization(const clang::ClassTemplateDecl *,
                                 const clang::ClassTemplateSpecializationDecl *added) override {
    contradictions.specialised(*added);
  }

  void AddedCXXTemplateSpecialization(const clang::VarTemplateDecl *,
                                      const clang::VarTemplateSpecializationDecl *added) override {
    contradictions.specialised(*added);
  }

  void handed(const clang::Decl &decl) override {
    contradictions.parsed(decl);
    for_each_leaf(decl, [](auto &leaf) { demand(!names_its_target(leaf), Obstacle::Declaration); });
  }

  void used(const clang::NamedDecl &decl) override {
    if (Availability::can_lead_on(decl))
      available.use(decl);
  }

  bool may_complete(const clang::CXXRecordDecl &record, bool is_required) override {
    return available.may_complete(record, is_required);
  }

  void tried_to_complete(const clang::CXXRecordDecl &record, bool) override {
    available.completed(record);
  }

  // The file has its own say about when, or whether, this is instantiated.
  void explicitly_instantiated(const clang::ValueDecl &decl, clang::TemplateSpecializationKind kind,
                               clang::SourceLocation) override {
    if (library.owns(&decl))
      demand(instantiation_kind(decl) == kind || !is_defined(decl), Obstacle::Instantiation);
    available.use(decl);
  }
};

} // namespace cxxlift
