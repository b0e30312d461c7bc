// Accessors of declarations. The Rust half is src/decl/.
#pragma once

#include "unit.h"

#include "cxxlift-clang-bridge/src/decl/raw.rs.h"

#include "class.h"
#include "class_names.h"
#include "definitions.h"
#include "entity.h"
#include "value.h"

#include "clang/Basic/TargetInfo.h"
#include "clang/Basic/Version.inc"
#include "clang/Frontend/CompilerInstance.h"

namespace cxxlift {

inline rust::Str clang_version() { return CLANG_VERSION_STRING; }

inline Settings settings(const Unit &unit) {
  const clang::LangOptions &language = unit.context.getLangOpts();
  const clang::CodeGenOptions &code = unit.compiler.getCodeGenOpts();
  Settings settings{};
  settings.triple = text(unit.context.getTargetInfo().getTriple().str());
  settings.source_name = bytes(code.MainFileName);
  settings.exceptions = language.Exceptions;
  settings.rtti = language.RTTI;
  settings.thread_safe_statics = language.ThreadsafeStatics;
  settings.is_for_shared_library = language.PICLevel != 0 && !language.PIE;
  settings.relative_vtables = language.RelativeCXXABIVTables;
  settings.function_sections = code.FunctionSections;
  settings.data_sections = code.DataSections;
  settings.is_module = unit.context.getCurrentNamedModule() != nullptr;
  return settings;
}

inline RawDeclKind decl_kind(const clang::Decl &decl) {
  using llvm::isa;
  if (isa<clang::VarDecl>(decl))
    return RawDeclKind::Variable;
  if (isa<clang::FunctionDecl>(decl))
    return RawDeclKind::Function;
  if (isa<clang::FieldDecl>(decl))
    return RawDeclKind::Field;
  if (isa<clang::RecordDecl>(decl))
    return RawDeclKind::Class;
  if (isa<clang::BindingDecl>(decl))
    return RawDeclKind::Binding;
  if (isa<clang::IndirectFieldDecl>(decl))
    return RawDeclKind::IndirectField;
  if (isa<clang::EnumDecl>(decl))
    return RawDeclKind::Enum;
  if (isa<clang::EnumConstantDecl>(decl))
    return RawDeclKind::Enumerator;
  if (isa<clang::TemplateParamObjectDecl, clang::UnnamedGlobalConstantDecl>(decl))
    return RawDeclKind::ConstantObject;
  if (isa<clang::TypedefNameDecl>(decl))
    return RawDeclKind::Alias;
  if (isa<clang::NamespaceDecl>(decl))
    return RawDeclKind::Namespace;
  if (isa<clang::FileScopeAsmDecl>(decl))
    return RawDeclKind::Assembly;
  if (isa<clang::ImportDecl, clang::ExportDecl>(decl))
    return RawDeclKind::Module;
  return RawDeclKind::Other;
}

inline rust::Str decl_kind_name(const clang::Decl &decl) { return decl.getDeclKindName(); }

inline const clang::Decl &canonical_decl(const clang::Decl &decl) {
  return *decl.getCanonicalDecl();
}

// A later declaration does not inherit an attribute that defines a function, such as `alias`.
inline const clang::Decl &fullest_declaration(const clang::Decl &decl) {
  for (const clang::Decl *each : decl.getMostRecentDecl()->redecls())
    if (llvm::isa<clang::FunctionDecl>(each) && each->hasDefiningAttr())
      return *each;
  for (const clang::Decl *each : decl.getMostRecentDecl()->redecls())
    if (!is_left_out(*each))
      return *each;
  return decl;
}

inline rust::Str decl_identifier(const clang::Decl &decl) {
  auto *named = llvm::dyn_cast<clang::NamedDecl>(&decl);
  return text(named && named->getIdentifier() ? named->getName() : "");
}

inline uint32_t decl_location(const clang::Decl &decl) {
  // The parameters of a template's instance stand at whichever of its declarations came last. In
  // system headers that follows from the order of the includes, which the header cache does not keep.
  auto *function = llvm::isa<clang::ParmVarDecl>(decl)
                       ? llvm::dyn_cast<clang::FunctionDecl>(decl.getDeclContext())
                       : nullptr;
  if (function && function->getPrimaryTemplate() &&
      decl.getASTContext().getSourceManager().isInSystemHeader(function->getLocation()))
    return function->getLocation().getRawEncoding();
  return decl.getLocation().getRawEncoding();
}

inline size_t value_type(const clang::Decl &decl) {
  auto *value = llvm::dyn_cast<clang::ValueDecl>(&decl);
  return value ? word(value->getType()) : 0;
}

inline size_t declared_type(const Unit &unit, const clang::Decl &decl) {
  if (auto *tag = llvm::dyn_cast<clang::TagDecl>(&decl))
    return word(unit.context.getCanonicalTagType(tag));
  if (auto *parameter = llvm::dyn_cast<clang::ParmVarDecl>(&decl))
    return word(parameter->getOriginalType());
  auto *alias = llvm::dyn_cast<clang::TypedefNameDecl>(&decl);
  return alias ? word(alias->getUnderlyingType()) : 0;
}

inline size_t underlying_type(const clang::Decl &decl) {
  auto *enumeration = llvm::dyn_cast<clang::EnumDecl>(&decl);
  return enumeration ? word(enumeration->getDefinitionOrSelf()->getIntegerType()) : 0;
}

inline const clang::Decl *decl_parent(const clang::Decl &decl) {
  const clang::DeclContext *parent = decl.getDeclContext();
  if (!parent || parent->getRedeclContext()->isTranslationUnit())
    return nullptr;
  return clang::Decl::castFromDeclContext(parent->getRedeclContext());
}

inline rust::Slice<const size_t> decl_parameters(const clang::Decl &decl) {
  auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl);
  if (!function)
    return {};
  return pointers(function->parameters().data(), function->parameters().size());
}

inline rust::Slice<const size_t> field_chain(const clang::Decl &decl) {
  auto *field = llvm::dyn_cast<clang::IndirectFieldDecl>(&decl);
  if (!field)
    return {};
  return pointers(field->chain().data(), field->chain().size());
}

inline rust::Slice<const size_t> overridden_functions(const clang::Decl &decl) {
  auto *method = llvm::dyn_cast<clang::CXXMethodDecl>(&decl);
  if (!method)
    return {};
  return pointers(method->begin_overridden_methods(), method->size_overridden_methods());
}

} // namespace cxxlift
