// Notes what Sema does with the headers that join the library, and instantiates what they use.
#pragma once

#include "availability.h"
#include "contradictions.h"
#include "reader.h"

#include "clang/AST/DeclFriend.h"

namespace cxxlift {

class Recording final : public Reader {
  using Synthesis = clang::Sema::CodeSynthesisContext;

  Unit &unit;
  // The rest is about the last header that was asked for, and all that it included.
  std::optional<Contradictions> contradictions;
  ReadingId first_reading = 0;
  llvm::DenseSet<std::pair<const void *, const clang::Decl *>> known_uses;
  std::vector<clang::ValueDecl *> requested;
  // Constants, functions and enumerations whose definitions Sema would use without asking.
  std::vector<const clang::Decl *> evaluable;
  // One more than the last reading that needed a lookup.
  llvm::DenseMap<Slot, ReadingId> last_seekers;
  bool is_instantiating = false;

  // The instantiation whose lasting result Sema is working on. Deduction and constraints have none.
  const clang::Decl *instantiation() const {
    for (const Synthesis &step : llvm::reverse(sema.CodeSynthesisContexts)) {
      const clang::Decl *entity = step.Entity;
      switch (step.Kind) {
      case Synthesis::TemplateInstantiation:
      case Synthesis::DefaultFunctionArgumentInstantiation:
      case Synthesis::ExceptionSpecInstantiation:
      case Synthesis::DefiningSynthesizedFunction:
        if (llvm::isa<clang::ParmVarDecl, clang::FieldDecl>(entity))
          entity = llvm::cast<clang::Decl>(entity->getDeclContext());
        if (llvm::isa<clang::FunctionDecl, clang::VarDecl, clang::CXXRecordDecl>(entity))
          return entity->getCanonicalDecl();
        break;
      case Synthesis::ExplicitTemplateArgumentSubstitution:
      case Synthesis::DeducedTemplateArgumentSubstitution:
      case Synthesis::ConstraintsCheck:
      case Synthesis::ConstraintSubstitution:
      case Synthesis::RequirementInstantiation:
      case Synthesis::DeclaringSpecialMember:
        return nullptr;
      default:
        break;
      }
    }
    return nullptr;
  }

  void note_use(const clang::Decl *user, const clang::Decl &decl) {
    const clang::Decl *used = decl.getCanonicalDecl();
    if (user && user != used && known_uses.insert({user, used}).second)
      library.uses[user].push_back(used);
  }

  void note_use(const clang::Decl &decl) {
    if (decl.isTemplated())
      return;
    if (!sema.CodeSynthesisContexts.empty())
      note_use(instantiation(), decl);
    else if (current != no_reading &&
             known_uses.insert({&library.readings[current], decl.getCanonicalDecl()}).second)
      library.readings[current].uses.push_back(decl.getCanonicalDecl());
  }

  // Whether arguments of the types that a function is made for lead to it by themselves. That holds
  // of an operator, and of one like `swap`, for whose parameter nothing can be converted.
  static bool is_found_by_its_operands(const clang::FunctionDecl &function) {
    const clang::DeclContext *home = function.getDeclContext()->getEnclosingNamespaceContext();
    return llvm::any_of(function.parameters(), [&](auto *it) {
      bool is_changed = it->getType()->isLValueReferenceType() &&
                        !it->getType().getNonReferenceType().isConstQualified();
      if (!function.isOverloadedOperator() && !is_changed)
        return false;
      const clang::Type *type = it->getType().getNonReferenceType().getCanonicalType().getTypePtr();
      const clang::Decl *named = type->getAsTagDecl();
      if (auto *deduced = llvm::dyn_cast<clang::TemplateSpecializationType>(type))
        named = deduced->getTemplateName().getAsTemplateDecl();
      return named && named->getDeclContext()->getEnclosingNamespaceContext()->Equals(home);
    });
  }

  void note_linkage(ReadingId id, const clang::NamedDecl &decl) {
    Reading &reading = library.readings[id];
    bool has_symbol = llvm::isa<clang::FunctionDecl, clang::VarDecl, clang::TemplateDecl>(decl);
    const clang::DeclContext *outer = decl.getLexicalDeclContext();
    while (outer && !llvm::isa<clang::LinkageSpecDecl>(outer))
      outer = outer->getLexicalParent();
    reading.heeds_linkage |=
        has_symbol && (!outer || library.reading_at(
                                     sources, llvm::cast<clang::Decl>(outer)->getLocation()) != id);
  }

  // A namespace with a visibility of its own puts an end to that of a pragma.
  static bool is_shielded(const clang::Decl &decl) {
    for (auto *outer = decl.getLexicalDeclContext(); outer; outer = outer->getLexicalParent())
      if (auto *space = llvm::dyn_cast<clang::NamespaceDecl>(outer);
          space && space->hasAttr<clang::VisibilityAttr>())
        return true;
    return false;
  }

  void note_visibility(ReadingId id) {
    Reading &reading = library.readings[id];
    for (const Member &member : reading.members) {
      clang::NamedDecl *decl = member.decl;
      if (auto *alias = llvm::dyn_cast<clang::TypedefNameDecl>(decl))
        decl = alias->getAnonDeclWithTypedefName();
      else if (auto *pattern = llvm::dyn_cast<clang::TemplateDecl>(decl))
        decl = pattern->getTemplatedDecl();
      if (!llvm::isa_and_nonnull<clang::DeclaratorDecl, clang::TagDecl>(decl) ||
          member.kind == Member::Kind::Friend || is_shielded(*decl))
        continue;
      auto *given = decl->getAttr<clang::VisibilityAttr>();
      if (given && library.reading_at(sources, given->getLocation()) == id)
        continue;
      if (!reading.is_standard || reading.visibility > Nesting::default_visibility) {
        reading.heeds_visibility = true;
      } else if (decl->isTemplated()) {
        reading.heeds_visibility |= decl_definition(*decl) == decl;
      } else if (!given || given->isImplicit()) {
        decl->dropAttr<clang::VisibilityAttr>();
        reading.exposable.push_back(decl);
      }
    }
  }

  void watch(const clang::Decl &decl) {
    if (const clang::FunctionDecl *function = decl.getAsFunction()) {
      if (function->getReturnType()->getContainedDeducedType() ||
          (function->isConstexpr() && !function->isTemplated()))
        evaluable.push_back(function);
    } else if (auto *variable = llvm::dyn_cast<clang::VarDecl>(&decl)) {
      if (variable->getType().isConstQualified() || variable->getType()->isReferenceType())
        evaluable.push_back(variable);
    } else if (llvm::isa<clang::EnumDecl>(decl)) {
      evaluable.push_back(&decl);
    }
  }

  // Whether a constant may yet become usable, or a function callable, in a constant expression.
  static bool may_be_evaluated_later(const clang::Decl &decl) {
    auto *variable = llvm::dyn_cast<clang::VarDecl>(&decl);
    if (variable && (variable->getAnyInitializer() || variable->isTemplated() ||
                     !(variable->getType()->isIncompleteType() ||
                       variable->getType()->isLiteralType(decl.getASTContext()))))
      return false;
    return decl.isReferenced() && !is_standard(decl);
  }

  // Whether a member defines a function that can be declared elsewhere too. A file could tell from
  // such a function that its class has been instantiated.
  static bool defines_shared_friend(const clang::Decl &member) {
    auto *befriending = llvm::dyn_cast<clang::FriendDecl>(&member);
    const clang::NamedDecl *named = befriending ? befriending->getFriendDecl() : nullptr;
    const clang::FunctionDecl *function = named ? named->getAsFunction() : nullptr;
    return function && function->isThisDeclarationInstantiatedFromAFriendDefinition() &&
           !is_standard(*function) &&
           (function->getPreviousDecl() || (function->getIdentifier() && !function->isTemplated() &&
                                            function->getReturnType()->isUndeducedType()));
  }

  void assume_undefined(const clang::Decl &decl, clang::ValueDecl *waiting = nullptr) {
    if (is_defined(decl))
      return;
    auto &list = library.assumed_undefined[decl.getCanonicalDecl()];
    if (waiting && !llvm::is_contained(list, waiting))
      list.push_back(waiting);
  }

  // What was waiting for a definition that has now come goes on.
  void resume_waiting() {
    library.assumed_undefined.remove_if([&](auto &entry) {
      if (!is_defined(*entry.first))
        return false;
      demand(!entry.second.empty() || is_standard(*entry.first) || !library.owns(entry.first) ||
                 is_standard_text(*decl_definition(*entry.first)),
             Obstacle::Unshareable);
      for (clang::ValueDecl *waiting : entry.second)
        sema.PendingInstantiations.emplace_back(waiting, waiting->getLocation());
      return true;
    });
  }

  bool is_standard_text(const clang::Decl &decl) const {
    ReadingId id = library.reading_at(sources, decl.getLocation());
    return id != no_reading && library.readings[id].is_standard;
  }

  // A system header draws some warnings only if the user asked for the instantiation, and a file
  // may be the first to ask for any of these.
  void instantiate(clang::SourceLocation in_users_code) {
    is_instantiating = true;
    while (sema.DefineUsedVTables() || !sema.PendingInstantiations.empty()) {
      for (auto &request : sema.PendingInstantiations)
        request.second = in_users_code;
      sema.PerformPendingInstantiations();
    }
    is_instantiating = false;
    for (clang::ValueDecl *decl : std::exchange(requested, {}))
      if (!is_defined(*decl) && instantiation_kind(*decl) == clang::TSK_ImplicitInstantiation)
        assume_undefined(pattern_of(*decl), decl);
    for (const clang::Decl *decl : std::exchange(evaluable, {}))
      if (may_be_evaluated_later(*decl))
        assume_undefined(pattern_of(*decl));
  }

  // A listener does not hear of one that has been declared before, and the list has the first.
  void note_partials(clang::Decl &decl) {
    auto reading = [&]() -> Reading & {
      ReadingId id = library.reading_at(sources, decl.getLocation());
      demand(id != no_reading, Obstacle::Unshareable);
      return library.readings[id];
    };
    if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(decl))
      for (clang::Decl *member : llvm::cast<clang::DeclContext>(&decl)->decls())
        note_partials(*member);
    else if (auto *record = llvm::dyn_cast<clang::ClassTemplatePartialSpecializationDecl>(
                 decl.getCanonicalDecl());
             record && record->getDeclContext()->getRedeclContext()->isFileContext())
      reading().partial_classes.push_back(record);
    else if (auto *variable = llvm::dyn_cast<clang::VarTemplatePartialSpecializationDecl>(
                 decl.getCanonicalDecl());
             variable && variable->getDeclContext()->getRedeclContext()->isFileContext())
      reading().partial_variables.push_back(variable);
  }

  void note_roots() {
    for (const clang::Decl *handed : unit.declarations)
      note_partials(*const_cast<clang::Decl *>(handed));
    for (const clang::Decl *handed : std::exchange(unit.declarations, {}))
      for_each_leaf(*handed, [&](const clang::Decl &leaf) {
        for_each_definition(leaf, [&](const clang::Decl &decl) {
          demand(!is_initialised_if_used(decl) && !names_its_target(decl), Obstacle::Unshareable);
          if (!is_required(unit, decl))
            return;
          ReadingId id = library.reading_at(sources, decl.getLocation());
          if (const clang::CXXRecordDecl *record = class_with_key(unit, decl)) {
            demand(id != no_reading && !library.readings[id].is_standard, Obstacle::Unshareable);
            library.readings[id].uses.push_back(record->getCanonicalDecl());
          }
          if (instantiation_kind(decl) == clang::TSK_ImplicitInstantiation)
            library.unfit.insert(decl.getCanonicalDecl());
          else if (id != no_reading && !is_instantiation(decl))
            library.readings[id].roots.push_back(&leaf);
          else
            give_up(Obstacle::Unshareable);
        });
      });
    for (const clang::Decl *record : std::exchange(unit.vtables, {}))
      demand(llvm::cast<clang::CXXRecordDecl>(record)->getTemplateSpecializationKind() !=
                 clang::TSK_ExplicitInstantiationDefinition,
             Obstacle::Unshareable);
  }

  // Whether a variable is initialised at run time only in the files that use it.
  bool is_initialised_if_used(const clang::Decl &decl) const {
    auto *variable = llvm::dyn_cast<clang::VarDecl>(&decl);
    return variable && !is_instantiation(decl) && !variable->isConstexpr() &&
           !sema.Context.DeclMustBeEmitted(variable) && !needs_destruction(unit, *variable) &&
           !static_value(unit, *variable);
  }

  void spread_unfitness() {
    auto is_unfit = [&](const clang::Decl *decl) { return library.unfit.contains(decl); };
    for (size_t known = 0; std::exchange(known, library.unfit.size()) != library.unfit.size();)
      for (auto &[user, used] : library.uses)
        if (!is_unfit(user) && llvm::any_of(used, is_unfit))
          library.unfit.insert(user);
    for (Reading &reading : llvm::drop_begin(library.readings, first_reading)) {
      demand(llvm::none_of(reading.uses, is_unfit), Obstacle::Unshareable);
      if (reading.is_standard)
        reading.uses = {};
    }
  }

public:
  Recording(Library &library, Unit &unit) : Reader(library, unit.compiler.getSema()), unit(unit) {}

  void begin_header() {
    contradictions.emplace(library);
    first_reading = library.readings.size();
  }

  // Gives up unless any file can do without the header's text.
  void end_header(clang::SourceLocation in_users_code) {
    demand(has_nothing_open(), Obstacle::Unshareable);
    demand(!contradictions->exist(sema), Obstacle::Unshareable);
    resume_waiting();
    for (const clang::Decl *record : contradictions->undefined)
      assume_undefined(*record);
    instantiate(in_users_code);
    note_roots();
    for (ReadingId id = first_reading; id < library.readings.size(); ++id)
      note_visibility(id);
    spread_unfitness();
    demand(sema.WeakTopLevelDecls().empty() && !sema.TypeTagForDatatypeMagicValues &&
               !sema.ThreadSafetyDeclCache && sema.DelayedOverridingExceptionSpecChecks.empty() &&
               sema.DelayedEquivalentExceptionSpecChecks.empty(),
           Obstacle::Unshareable);
    known_uses.clear();
    current = no_reading;
  }

  // A warning in an instantiation bars only that. One about the way in which a wish names a
  // template concerns nobody.
  void warned(bool is_in_wish) {
    if (const clang::Decl *culprit = instantiation())
      library.unfit.insert(culprit);
    else
      demand(is_in_wish, Obstacle::Unshareable);
  }

  void AddedVisibleDecl(const clang::DeclContext *scope, const clang::Decl *added) override {
    if (!scope->isFileContext() && !llvm::isa<clang::ExternCContextDecl>(scope))
      return;
    using Kind = Member::Kind;
    auto &decl = *const_cast<clang::NamedDecl *>(llvm::cast<clang::NamedDecl>(added));
    auto *primary = const_cast<clang::DeclContext *>(scope->getPrimaryContext());
    library.scopes.insert(primary);
    Kind kind = llvm::isa<clang::NamespaceDecl>(decl)                    ? Kind::Namespace
                : llvm::isa<clang::UsingShadowDecl>(decl)                ? Kind::Shadow
                : decl.getFriendObjectKind() || decl.isLocalExternDecl() ? Kind::Friend
                                                                         : Kind::Ordinary;
    auto entity =
        library.entities.try_emplace({primary, decl.getCanonicalDecl()}, library.entities.size());
    Member member{
        {primary, decl.getDeclName()}, &decl, entity.first->second, library.member_count++, kind};
    ReadingId id = library.reading_at(sources, decl.getLocation());
    // A class template's deduction guides and an anonymous union's members are implicit too.
    if (id == no_reading ||
        (decl.isImplicit() && !llvm::isa<clang::UsingShadowDecl, clang::IndirectFieldDecl>(decl) &&
         kind != Kind::Friend && !decl.isTemplated()))
      return library.implicit_members.push_back(member);
    Reading &reading = library.readings[id];
    reading.members.push_back(member);
    if (sema.inTemplateInstantiation() || decl.isImplicit() != (kind == Kind::Shadow))
      return;
    note_linkage(id, decl);
    watch(decl);
    if (auto *alias = llvm::dyn_cast<clang::TypedefNameDecl>(&decl);
        alias && primary->isTranslationUnit())
      library.global_aliases[alias->getIdentifier()] = alias;
    if (reading.is_standard)
      return;
    contradictions->declared(member.slot, decl);
    const clang::FunctionDecl *function = decl.getUnderlyingDecl()->getAsFunction();
    if (function && kind != Kind::Friend && decl.isFirstDecl() &&
        !is_found_by_its_operands(*function))
      if (auto &declarers = library.declarers[member.slot]; !llvm::is_contained(declarers, id))
        declarers.push_back(id);
  }

  void looked_up(const clang::DeclContext &scope, clang::DeclarationName name,
                 clang::DeclContextLookupResult found) override {
    // Argument-dependent lookup ignores using-directives, and other names were bound long before.
    if (name == clang::DeclarationName::getUsingDirectiveName())
      return;
    Slot slot{&scope, name};
    if (!sema.CodeSynthesisContexts.empty())
      library.assumed_lookups.try_emplace(slot, library.end_of_locations);
    if (!sema.CodeSynthesisContexts.empty() || current == no_reading || is_instantiating)
      return;
    auto &seekers = library.seekers[slot];
    if (seekers.empty() || seekers.back() != current)
      seekers.push_back(current);
    Reading &reading = library.readings[current];
    if (reading.is_standard || is_seeking_redeclaration ||
        std::exchange(last_seekers[slot], current + 1) == current + 1)
      return;
    reading.lookups.push_back(slot);
    auto is_needed = [](const clang::NamedDecl *decl) {
      return !decl->getUnderlyingDecl()->getAsFunction() && !decl->getFriendObjectKind() &&
             !llvm::isa<clang::BaseUsingDecl>(decl);
    };
    if (llvm::any_of(found, is_needed))
      reading.needed_names.push_back(slot);
  }

  void looked_up_for(clang::DeclarationName name, const clang::Expr &argument) override {
    const clang::CXXRecordDecl *record = argument.getType()->getAsCXXRecordDecl();
    auto is_universal = [](const clang::NamedDecl *member) {
      auto *pattern = llvm::dyn_cast<clang::FunctionTemplateDecl>(member->getUnderlyingDecl());
      auto *conversion =
          pattern ? llvm::cast<clang::CXXConversionDecl>(pattern->getTemplatedDecl()) : nullptr;
      return conversion && !is_standard(*conversion) &&
             conversion->getConversionType().getNonReferenceType()->isTemplateTypeParmType();
    };
    // A class that is still being defined would remember too short a list.
    if (record && record->hasDefinition() &&
        (record->getDefinition()->isBeingDefined()
             ? record->conversion_begin() != record->conversion_end()
             : llvm::any_of(record->getDefinition()->getVisibleConversionFunctions(),
                            is_universal)))
      library.sought_for_anything.try_emplace(name, library.end_of_locations);
  }

  void used(const clang::NamedDecl &decl) override {
    if (Availability::can_lead_on(decl))
      note_use(decl);
  }

  void tried_to_complete(const clang::CXXRecordDecl &record, bool is_required) override {
    if (record.hasDefinition() && is_required)
      note_use(record);
    if (record.hasDefinition() || sema.CodeSynthesisContexts.empty())
      return;
    assume_undefined(pattern_of(record));
    // A class remembers the partial specialisation that was chosen for it, even if that is
    // undefined.
    if (auto *instance = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(&record))
      if (auto *partial = llvm::dyn_cast<clang::ClassTemplatePartialSpecializationDecl *>(
              instance->getSpecializedTemplateOrPartial()))
        assume_undefined(*partial);
    if (!is_standard(record))
      assume_undefined(record);
  }

  void CompletedTagDefinition(const clang::TagDecl *tag) override {
    // The next lambda in that namespace or template would have another number, and so other
    // symbols.
    if (const clang::Decl *scope = numbering_scope(*tag); scope && !tag->isDependentContext())
      demand(!scope->isTemplated() &&
                 !llvm::isa<clang::NamespaceDecl, clang::TranslationUnitDecl>(scope),
             Obstacle::Unshareable);
    for (const clang::Decl *member : tag->decls()) {
      watch(*member);
      demand(!defines_shared_friend(*member), Obstacle::Unshareable);
    }
  }

  void
  AddedCXXTemplateSpecialization(const clang::ClassTemplateDecl *,
                                 const clang::ClassTemplateSpecializationDecl *added) override {
    contradictions->specialised(*added);
  }

  void AddedCXXTemplateSpecialization(const clang::VarTemplateDecl *,
                                      const clang::VarTemplateSpecializationDecl *added) override {
    contradictions->specialised(*added);
  }

  void InstantiationRequested(const clang::ValueDecl *decl) override {
    DeclarationMarkedUsed(decl);
  }

  void DeclarationMarkedUsed(const clang::Decl *decl) override {
    if (!llvm::isa<clang::FunctionDecl, clang::VarDecl>(decl))
      return;
    if (is_instantiation(*decl))
      requested.push_back(const_cast<clang::ValueDecl *>(llvm::cast<clang::ValueDecl>(decl)));
    // Nothing names the functions that a virtual table or a destructor brings along.
    if (auto *method = llvm::dyn_cast<clang::CXXMethodDecl>(decl); method && method->isVirtual())
      note_use(method->getParent()->getCanonicalDecl(), *method);
  }

  void handed(const clang::Decl &decl) override {
    contradictions->parsed(decl);
    if (!sema.CodeSynthesisContexts.empty() && llvm::isa<clang::VarDecl>(decl))
      note_use(instantiation(), decl);
  }

  void explicitly_instantiated(const clang::ValueDecl &decl, clang::TemplateSpecializationKind kind,
                               clang::SourceLocation at) override {
    demand(kind == clang::TSK_ExplicitInstantiationDeclaration, Obstacle::Unshareable);
    auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl);
    if (library.owns(&decl) && instantiation_kind(decl) != kind && is_defined(decl) &&
        !(function && function->isInlined()))
      library.unfit.insert(decl.getCanonicalDecl());
    library.made_extern.try_emplace(decl.getCanonicalDecl(), at);
  }
};

} // namespace cxxlift
