// The attributes of declarations and statements, and what they ask for. Included by extensions.h.
#pragma once

#include "clang/AST/Attr.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/GlobalDecl.h"
#include "clang/Basic/DiagnosticFrontend.h"
#include "clang/Basic/TargetInfo.h"
#include "clang/Frontend/CompilerInstance.h"

namespace cxxlift {

inline constexpr const char *attribute_name_list[] = {
#define ATTR(Name) #Name,
#include "clang/Basic/AttrList.inc"
};

inline rust::Vec<rust::String> all_attribute_names() {
  rust::Vec<rust::String> names;
  for (const char *name : attribute_name_list)
    names.push_back(name);
  return names;
}

// Whether the attribute asks nothing of this unit: its argument names the default, or it shapes only
// the code of a function that is defined elsewhere.
inline bool is_idle(const clang::Attr &attribute, const clang::Decl &decl) {
  using namespace clang;
  auto *function = dyn_cast<FunctionDecl>(&decl);
  bool is_elsewhere = function && !function->hasBody();
  switch (attribute.getKind()) {
  case attr::PatchableFunctionEntry:
    return is_elsewhere || cast<PatchableFunctionEntryAttr>(attribute).getCount() == 0;
  case attr::ZeroCallUsedRegs:
    return is_elsewhere || cast<ZeroCallUsedRegsAttr>(attribute).getZeroCallUsedRegs() ==
                               ZeroCallUsedRegsAttr::Skip;
  case attr::FunctionReturnThunks:
    return is_elsewhere ||
           cast<FunctionReturnThunksAttr>(attribute).getThunkType() == FunctionReturnThunksAttr::Keep;
  case attr::AnyX86NoCallerSavedRegisters:
  case attr::SpeculativeLoadHardening:
  case attr::StrictGuardStackCheck:
    return is_elsewhere;
  case attr::CodeModel:
    return cast<CodeModelAttr>(attribute).getModel() == llvm::CodeModel::Small;
  case attr::MSStruct: {
    auto *record = dyn_cast<RecordDecl>(&decl);
    return record && llvm::none_of(record->fields(), [](auto *field) { return field->isBitField(); });
  }
  case attr::PassObjectSize:
    // The C library's fortified wrappers are always inlined, and the optimiser then finds the size.
    return function && function->hasAttr<AlwaysInlineAttr>() &&
           decl.getASTContext().getSourceManager().isInSystemHeader(decl.getLocation());
  default:
    return false;
  }
}

inline RawAttribute describe_attribute(const clang::Attr &attribute, clang::SourceLocation holder) {
  clang::SourceLocation at = attribute.getLocation().isValid() ? attribute.getLocation() : holder;
  return {attribute_name_list[attribute.getKind()], attribute.getSpelling(), at.getRawEncoding()};
}

inline rust::Vec<RawAttribute> decl_attributes(const clang::Decl &decl) {
  rust::Vec<RawAttribute> found;
  auto add = [&](const clang::Decl &part) {
    for (const clang::Attr *attribute : part.attrs())
      if (!is_idle(*attribute, decl))
        found.push_back(describe_attribute(*attribute, part.getLocation()));
  };
  add(decl);
  // An attribute on a later declaration is not on the definition.
  if (decl.getMostRecentDecl() != &decl && !llvm::isa<clang::NamespaceDecl>(decl))
    add(*decl.getMostRecentDecl());
  if (auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl))
    for (const clang::Decl *parameter : function->parameters())
      add(*parameter);
  if (auto *value = llvm::dyn_cast<clang::ValueDecl>(&decl)) {
    auto *type = value->getType()->getAs<clang::AttributedType>();
    for (; type; type = type->getModifiedType()->getAs<clang::AttributedType>()) {
      rust::Str name = attribute_name_list[type->getAttrKind()];
      rust::Str spelling = type->getAttr() ? type->getAttr()->getSpelling() : name;
      found.push_back({name, spelling, decl.getLocation().getRawEncoding()});
    }
  }
  return found;
}

inline rust::Vec<RawAttribute> stmt_attributes(const clang::Stmt &stmt) {
  rust::Vec<RawAttribute> found;
  auto *attributed = llvm::dyn_cast<clang::AttributedStmt>(&stmt);
  for (; attributed; attributed = llvm::dyn_cast<clang::AttributedStmt>(attributed->getSubStmt()))
    for (const clang::Attr *attribute : attributed->getAttrs())
      found.push_back(describe_attribute(*attribute, stmt.getBeginLoc()));
  return found;
}

inline bool has_attributes(const clang::Stmt &stmt) { return llvm::isa<clang::AttributedStmt>(stmt); }

// What a call that survives draws, by the options and pragmas in force at a location. Without one,
// they are those of the command line.
inline CallReport call_report(const Unit &unit, const clang::Decl &callee, uint32_t location) {
  auto *attribute = callee.getMostRecentDecl()->getAttr<clang::ErrorAttr>();
  if (!attribute || attribute->isError())
    return attribute ? CallReport::Error : CallReport::Nothing;
  const clang::SourceManager &sources = unit.context.getSourceManager();
  auto at = location ? clang::SourceLocation::getFromRawEncoding(location)
                     : sources.getLocForStartOfFile(sources.getMainFileID());
  switch (unit.context.getDiagnostics().getDiagnosticLevel(clang::diag::warn_fe_backend_warning_attr, at)) {
  case clang::DiagnosticsEngine::Ignored:
    return CallReport::Nothing;
  case clang::DiagnosticsEngine::Warning:
    return CallReport::Warning;
  default:
    return CallReport::Error;
  }
}

inline void add_request(const clang::Attr &attribute, Requests &requests) {
  using namespace clang;
  switch (attribute.getKind()) {
#define FLAG(Name, field)                                                                          \
  case attr::Name:                                                                                 \
    requests.field = true;                                                                         \
    break;
#define SECTION(Name, field)                                                                       \
  case attr::Name:                                                                                 \
    requests.field = bytes(cast<Name##Attr>(attribute).getName());                                 \
    break;
    FLAG(Retain, is_retained)
    FLAG(SelectAny, is_select_any)
    FLAG(OptimizeNone, is_unoptimised)
    FLAG(X86ForceAlignArgPointer, realigns_stack)
    FLAG(GNUInline, is_gnu_inline)
    FLAG(Naked, is_naked)
    FLAG(DisableTailCalls, keeps_frame)
    FLAG(NotTailCalled, keeps_callers_frame)
    SECTION(CodeSeg, text_section)
    SECTION(PragmaClangTextSection, text_section)
    SECTION(PragmaClangBSSSection, bss_section)
    SECTION(PragmaClangDataSection, data_section)
    SECTION(PragmaClangRodataSection, rodata_section)
    SECTION(PragmaClangRelroSection, relro_section)
#undef SECTION
#undef FLAG
  case attr::TLSModel:
    requests.tls_model = cast<TLSModelAttr>(attribute).getModel().ends_with("-exec")
                             ? TlsModel::Exec
                             : TlsModel::Dynamic;
    break;
  case attr::Error:
    requests.complains = true;
    requests.call_message = bytes(cast<ErrorAttr>(attribute).getUserDiagnostic());
    break;
  default:
    break;
  }
}

inline Requests requests_of(const Unit &unit, const clang::Decl &decl) {
  Requests requests{};
  for (const clang::Decl *declaration : {&decl, decl.getMostRecentDecl()})
    for (const clang::Attr *attribute : declaration->attrs())
      add_request(*attribute, requests);
  requests.realigns_stack |= unit.compiler.getCodeGenOpts().StackRealignment;
  return requests;
}

inline bool has_static_tls(const Unit &unit) {
  return unit.compiler.getCodeGenOpts().getDefaultTLSModel() >=
         clang::CodeGenOptions::InitialExecTLSModel;
}

inline bool has_assembly_name(const clang::Decl &decl) {
  auto in_extern_c = [](auto *it) {
    return it && it->getIdentifier() && it->getFormalLinkage() == clang::Linkage::Internal &&
           !it->getFirstDecl()->getDeclContext()->isRecord() &&
           it->getFirstDecl()->isInExternCContext();
  };
  return decl.hasAttr<clang::UsedAttr>() && (in_extern_c(llvm::dyn_cast<clang::FunctionDecl>(&decl)) ||
                                             in_extern_c(llvm::dyn_cast<clang::VarDecl>(&decl)));
}

inline rust::Vec<size_t> used_statics(const clang::Decl &decl) {
  rust::Vec<size_t> found;
  if (auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl))
    for (const clang::Decl *local : function->decls())
      if (auto *variable = llvm::dyn_cast<clang::VarDecl>(local))
        if (variable->isStaticLocal() &&
            (local->hasAttr<clang::UsedAttr>() || local->hasAttr<clang::RetainAttr>()))
          found.push_back(reinterpret_cast<size_t>(local));
  return found;
}

inline bool forbids_builtin(const clang::Decl &caller, rust::Str name) {
  auto *attribute = caller.getAttr<clang::NoBuiltinAttr>();
  return attribute && llvm::any_of(attribute->builtinNames(), [&](llvm::StringRef forbidden) {
           return forbidden == "*" || forbidden == llvm::StringRef(name.data(), name.size());
         });
}

// The first part of some code that `is_wanted` accepts. Default arguments and initialisers count.
inline const clang::Expr *find_expr(std::vector<const clang::Stmt *> pending,
                                    llvm::function_ref<bool(const clang::Expr &)> is_wanted) {
  for (size_t next = 0; next < pending.size(); ++next) {
    const clang::Stmt *node = pending[next];
    if (!node)
      continue;
    if (auto *expr = llvm::dyn_cast<clang::Expr>(node); expr && is_wanted(*expr))
      return expr;
    if (auto *member = llvm::dyn_cast<clang::CXXDefaultInitExpr>(node))
      pending.push_back(member->getExpr());
    if (auto *argument = llvm::dyn_cast<clang::CXXDefaultArgExpr>(node))
      pending.push_back(argument->getExpr());
    pending.insert(pending.end(), node->child_begin(), node->child_end());
  }
  return nullptr;
}

// The code of a definition that is outside any body.
inline std::vector<const clang::Stmt *> initialisers_of(const clang::Decl &decl) {
  std::vector<const clang::Stmt *> code;
  if (auto *variable = llvm::dyn_cast<clang::VarDecl>(&decl))
    code.push_back(variable->getAnyInitializer());
  if (auto *constructor = llvm::dyn_cast<clang::CXXConstructorDecl>(&decl))
    for (const clang::CXXCtorInitializer *item : constructor->inits())
      code.push_back(item->getInit());
  return code;
}

// Sema marks a function if a pragma or an option holds for any of its blocks, but not initialisers.
inline bool accesses_float_environment(const Unit &unit, const clang::Decl &decl) {
  const clang::LangOptions &language = unit.context.getLangOpts();
  return decl.hasAttr<clang::StrictFPAttr>() || clang::FPOptions(language).isFPConstrained() ||
         find_expr(initialisers_of(decl), [&](const clang::Expr &expr) {
           return expr.getFPFeaturesInEffect(language).isFPConstrained();
         });
}

inline bool calls_complainer(const clang::Decl &decl) {
  return find_expr({decl.getBody()}, [](const clang::Expr &expr) {
    auto *call = llvm::dyn_cast<clang::CallExpr>(&expr);
    return call && call->getCalleeDecl() && call->getCalleeDecl()->hasAttr<clang::ErrorAttr>();
  });
}

inline rust::Vec<rust::String> enabled(const llvm::StringMap<bool> &features) {
  rust::Vec<rust::String> names;
  for (const auto &feature : features)
    if (feature.getValue())
      names.push_back(rust::String::lossy(feature.getKey().str()));
  return names;
}

inline rust::Vec<rust::String> unit_features(const Unit &unit) {
  return enabled(unit.context.getTargetInfo().getTargetOpts().FeatureMap);
}

inline rust::Vec<rust::String> function_features(const Unit &unit, const clang::Decl &decl,
                                                 uint32_t clone) {
  auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl);
  if (!function)
    return unit_features(unit);
  // Clang wants to be told which variant a constructor or destructor is, though all are alike.
  clang::GlobalDecl global;
  if (auto *constructor = llvm::dyn_cast<clang::CXXConstructorDecl>(function))
    global = {constructor, clang::Ctor_Complete};
  else if (auto *destructor = llvm::dyn_cast<clang::CXXDestructorDecl>(function))
    global = {destructor, clang::Dtor_Complete};
  else
    global = {function, clone};
  llvm::StringMap<bool> features;
  unit.context.getFunctionFeatureMap(features, global);
  return enabled(features);
}

inline uint32_t first_use(const clang::Decl &user, const clang::Decl &used) {
  std::vector<const clang::Stmt *> code = initialisers_of(user);
  code.push_back(user.getBody());
  const clang::Expr *use = find_expr(std::move(code), [&](const clang::Expr &expr) {
    const clang::Decl *named = nullptr;
    if (auto *construct = llvm::dyn_cast<clang::CXXConstructExpr>(&expr))
      named = construct->getConstructor();
    else if (llvm::isa<clang::DeclRefExpr, clang::MemberExpr>(expr))
      named = expr.getReferencedDeclOfCallee();
    return named && named->getCanonicalDecl() == used.getCanonicalDecl();
  });
  return (use ? use->getExprLoc() : user.getLocation()).getRawEncoding();
}

} // namespace cxxlift
