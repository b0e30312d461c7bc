// Facts about declarations that only function bodies need. The Rust half is src/body_facts.rs.
#pragma once

#include "unit.h"

#include "cxxlift-clang-bridge/src/body_facts.rs.h"

#include "clang/AST/ASTLambda.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/Builtins.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Sema/Lookup.h"
#include "clang/Sema/Sema.h"
#include "llvm/ADT/SetVector.h"
#include <map>

// The generated code that includes this file defines these only after their use here.
template <> rust::Vec<cxxlift::RawInitialiser>::Vec() noexcept;
template <> rust::Vec<cxxlift::RawCapture>::Vec() noexcept;
template <> rust::Vec<cxxlift::RawTypeOperand>::Vec() noexcept;

namespace cxxlift {

inline const clang::Decl *invoked_operator(const clang::CXXMethodDecl &invoker) {
  const clang::CXXMethodDecl *call = invoker.getParent()->getLambdaCallOperator();
  clang::FunctionTemplateDecl *generic = call->getDescribedFunctionTemplate();
  if (!generic)
    return call;
  void *position = nullptr;
  return generic->findSpecialization(invoker.getTemplateSpecializationArgs()->asArray(), position);
}

inline void list_captures(const Unit &unit, const clang::CXXMethodDecl &call, RawCode &code) {
  const clang::CXXRecordDecl *closure = call.getParent();
  auto field = closure->field_begin();
  for (const clang::LambdaCapture &capture : closure->captures()) {
    code.captures.push_back({capture.capturesVariable() ? capture.getCapturedVar() : nullptr, *field});
    ++field;
  }
  auto path = unit.context.LambdaCastPaths.find(&call);
  if (path != unit.context.LambdaCastPaths.end())
    for (const clang::CXXBaseSpecifier *base : path->second)
      code.closure_path.push_back(word(base->getType()));
}

inline RawCode code_of(const Unit &unit, const clang::Decl &decl) {
  RawCode code{};
  auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl);
  if (!function)
    return code;
  code.body = function->getBody();
  code.has_explicit_object = function->hasCXXExplicitFunctionObjectParameter();
  code.returns_zero = function->hasImplicitReturnZero();

  // Before C++17, `throw()` calls `std::unexpected` like any other list.
  if (auto *type = function->getType()->getAs<clang::FunctionProtoType>()) {
    code.restricts_exceptions =
        type->hasDynamicExceptionSpec() && !unit.context.getLangOpts().CPlusPlus17;
    for (clang::QualType allowed : type->exceptions())
      code.allowed_exceptions.push_back(word(allowed.getNonReferenceType().getUnqualifiedType()));
  }

  if (auto *constructor = llvm::dyn_cast<clang::CXXConstructorDecl>(function))
    for (const clang::CXXCtorInitializer *item : constructor->inits()) {
      RawInitialiser raw{};
      raw.value = item->getInit();
      if (item->isBaseInitializer()) {
        raw.base = word(clang::QualType(item->getBaseClass(), 0));
        raw.is_virtual = item->isBaseVirtual();
      } else if (item->isIndirectMemberInitializer()) {
        raw.member = item->getIndirectMember();
      } else {
        raw.member = item->getMember();
      }
      code.initialisers.push_back(raw);
    }

  if (auto *method = llvm::dyn_cast<clang::CXXMethodDecl>(function)) {
    if (method->isLambdaStaticInvoker())
      code.forwards_to = invoked_operator(*method);
    else if (clang::isLambdaCallOperator(method))
      list_captures(unit, *method, code);
  }
  return code;
}

inline CalleeFacts callee_facts(const Unit &unit, const clang::Decl &decl) {
  CalleeFacts facts{};
  if (auto *method = llvm::dyn_cast<clang::CXXMethodDecl>(&decl)) {
    auto *constructor = llvm::dyn_cast<clang::CXXConstructorDecl>(method);
    bool copies = constructor ? constructor->isCopyOrMoveConstructor()
                              : method->isCopyAssignmentOperator() ||
                                    method->isMoveAssignmentOperator();
    facts.copies_bytes = copies && (method->isTrivial() ||
                                    (method->isDefaulted() && method->getParent()->isUnion()));
    facts.does_nothing = !copies && method->isTrivial();
    return facts;
  }
  auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl);
  if (!function)
    return facts;
  facts.is_reserved_placement =
      function->getDeclName().isAnyOperatorNewOrDelete() &&
      function->isReservedGlobalPlacementOperator();
  unsigned id = function->getBuiltinID();
  if (id == 0)
    return facts;
  const clang::Builtin::Context &builtins = unit.context.BuiltinInfo;
  if (builtins.isInStdNamespace(id)) {
    facts.is_standard_cast = true;
  } else if (builtins.isPredefinedLibFunction(id)) {
    facts.is_known_library_function = !function->isDefined();
  } else {
    facts.is_intrinsic = true;
    facts.has_library_version = builtins.isLibFunction(id);
  }
  return facts;
}

inline RawLocal local_facts(const clang::Decl &decl) {
  RawLocal facts{};
  if (auto *binding = llvm::dyn_cast<clang::BindingDecl>(&decl))
    facts.binding = binding->getBinding();
  if (auto *variable = llvm::dyn_cast<clang::VarDecl>(&decl))
    facts.is_named_result =
        variable->isNRVOVariable() && variable->getASTContext().getLangOpts().ElideConstructors;
  if (auto *cleanup = decl.getAttr<clang::CleanupAttr>()) {
    facts.cleanup = cleanup->getFunctionDecl();
    // C returns a copy, which the function must not change.
    facts.is_named_result &= decl.getASTContext().getLangOpts().CPlusPlus;
  }
  if (auto *decomposition = llvm::dyn_cast<clang::DecompositionDecl>(&decl))
    for (const clang::BindingDecl *binding : decomposition->flat_bindings())
      if (const clang::Decl *holder = binding->getHoldingVar())
        facts.holders.push_back(reinterpret_cast<size_t>(holder));
  return facts;
}

inline const clang::APValue *value_of_variable(const clang::Decl &decl) {
  auto *variable = llvm::dyn_cast<clang::VarDecl>(&decl);
  if (!variable || !variable->getAnyInitializer(variable) ||
      !variable->isUsableInConstantExpressions(variable->getASTContext()))
    return nullptr;
  return variable->evaluateValue();
}

inline const clang::Stmt *captured_length(const clang::Decl &decl) {
  auto *field = llvm::dyn_cast<clang::FieldDecl>(&decl);
  return field && field->hasCapturedVLAType() ? field->getCapturedVLAType()->getSizeExpr() : nullptr;
}

inline void enumerator_value(const clang::Decl &decl, uint64_t &low, uint64_t &high) {
  if (auto *enumerator = llvm::dyn_cast<clang::EnumConstantDecl>(&decl)) {
    llvm::APSInt bits = enumerator->getInitVal().extOrTrunc(128);
    low = bits.extractBitsAsZExtValue(64, 0);
    high = bits.extractBitsAsZExtValue(64, 64);
  }
}

inline rust::Slice<const size_t> addressed_labels(const clang::Decl &decl) {
  auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl);
  if (llvm::isa<clang::LabelDecl>(decl))
    function = llvm::dyn_cast<clang::FunctionDecl>(decl.getDeclContext());
  if (!function)
    return {};
  // Each unit has a thread of its own, so this lives as long as the unit.
  thread_local std::map<const clang::Decl *, llvm::SetVector<const clang::Decl *>> known;
  auto [entry, is_new] = known.try_emplace(function);
  std::vector<const clang::Stmt *> pending{is_new ? function->getBody() : nullptr};
  while (!pending.empty()) {
    const clang::Stmt *node = pending.back();
    pending.pop_back();
    if (!node)
      continue;
    auto *address = llvm::dyn_cast<clang::AddrLabelExpr>(node);
    if (address && address->getLabel()->getDeclContext() == function)
      entry->second.insert(address->getLabel());
    pending.insert(pending.end(), node->child_begin(), node->child_end());
  }
  return pointers(entry->second.getArrayRef().data(), entry->second.size());
}

inline const clang::CXXRecordDecl *class_of_object(const clang::Expr &object) {
  clang::QualType type = object.getType();
  return (type->isPointerType() ? type->getPointeeType() : type)->getAsCXXRecordDecl();
}

// The object itself if it has the method's class, else the object before its conversions to bases.
inline const clang::Stmt &object_for(const clang::Decl &decl, const clang::Stmt &node) {
  auto *method = llvm::dyn_cast<clang::CXXMethodDecl>(&decl);
  auto &object = llvm::cast<clang::Expr>(node);
  if (!method || class_of_object(object) == method->getParent())
    return object;
  return *object.IgnoreParenBaseCasts();
}

inline const clang::Decl *final_overrider(const clang::Decl &decl, const clang::Stmt &node) {
  auto *method = llvm::dyn_cast<clang::CXXMethodDecl>(&decl);
  auto &object = llvm::cast<clang::Expr>(node);
  if (!method || !class_of_object(object))
    return nullptr;
  // Its answer only tells that the object's class is known: for a temporary it is `method` itself.
  if (!method->getDevirtualizedMethod(&object, false))
    return nullptr;
  const clang::CXXMethodDecl *overrider =
      method->getCorrespondingMethodInClass(object.getBestDynamicClassType());
  // A covariant result or an intermediate class would need an adjustment that the source lacks.
  if (!overrider || !decl.getASTContext().hasSameType(overrider->getReturnType(),
                                                      method->getReturnType()))
    return nullptr;
  auto &chosen = llvm::cast<clang::Expr>(object_for(*overrider, object));
  return class_of_object(chosen) == overrider->getParent() ? overrider : nullptr;
}

inline Orderings orderings(const Unit &unit, size_t category) {
  if (!qual_type(category)->isRecordType())
    return {};
  auto *info = unit.context.CompCategories.lookupInfoForType(qual_type(category));
  if (!info)
    return {};
  auto number = [](auto *value) { return value->getIntValue().getExtValue(); };
  return {number(info->getLess()), number(info->getEqualOrEquiv()), number(info->getGreater()),
          info->isPartial() ? number(info->getUnordered()) : 0};
}

inline size_t without_atomic(size_t type) { return word(qual_type(type).getAtomicUnqualifiedType()); }

inline size_t transparent_member(size_t type) {
  const clang::RecordDecl *record = qual_type(type)->getAsRecordDecl();
  record = record ? record->getDefinition() : nullptr;
  if (!record || !record->hasAttr<clang::TransparentUnionAttr>() || record->field_empty())
    return 0;
  clang::QualType first = record->field_begin()->getType();
  return first->isArrayType() ? 0 : word(first.getUnqualifiedType());
}

inline const clang::Decl *member_pointer_class(size_t type) {
  auto *pointer = qual_type(type)->getAs<clang::MemberPointerType>();
  return pointer ? pointer->getMostRecentCXXRecordDecl() : nullptr;
}

// A deduced type does not pass the property on from the type that it stands for.
inline bool is_variably_modified(size_t type) {
  return qual_type(type).getCanonicalType()->isVariablyModifiedType();
}

inline rust::Vec<RawTypeOperand> type_operands(const Unit &unit, size_t written) {
  rust::Vec<RawTypeOperand> operands;
  clang::QualType type = qual_type(written);
  // An alias has been evaluated where it is declared, and a deduced type in its initialiser.
  while (type->isVariablyModifiedType() &&
         !llvm::isa<clang::TypedefType, clang::DeducedType>(type.getTypePtr())) {
    const clang::Type *outer = type.getTypePtr();
    if (auto *of = llvm::dyn_cast<clang::TypeOfExprType>(outer)) {
      operands.push_back({of->getUnderlyingExpr(), false});
      break;
    }
    if (auto *array = llvm::dyn_cast<clang::VariableArrayType>(outer); array && array->getSizeExpr())
      operands.push_back({array->getSizeExpr(), true});
    if (auto *array = llvm::dyn_cast<clang::ArrayType>(outer))
      type = array->getElementType();
    else if (auto *function = llvm::dyn_cast<clang::FunctionType>(outer))
      type = function->getReturnType();
    else if (auto *atomic = llvm::dyn_cast<clang::AtomicType>(outer))
      type = atomic->getValueType();
    else if (llvm::isa<clang::DecltypeType>(outer))
      type = type.getCanonicalType();
    else if (auto next = type.getSingleStepDesugaredType(unit.context); next.getTypePtr() != outer)
      type = next;
    else if (type = outer->getPointeeType(); type.isNull())
      break;
  }
  return operands;
}

inline uint64_t required_align(const Unit &unit, size_t type) {
  if (unit.context.getBaseElementType(qual_type(type))->isIncompleteType())
    return 0;
  clang::TypeInfo info = unit.context.getTypeInfo(qual_type(type));
  return info.isAlignRequired() ? info.Align / 8 : 0;
}

inline bool is_consteval(const clang::Decl &decl) {
  auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl);
  return function && function->isConsteval();
}

inline OwnCopying own_copying(const clang::Decl &decl) {
  OwnCopying facts{};
  auto *record = llvm::dyn_cast<clang::CXXRecordDecl>(&decl);
  if (!record || !(record = record->getDefinition()))
    return facts;
  facts.is_deleted = record->hasUserDeclaredCopyConstructor() || record->hasUserDeclaredMoveOperation();
  if (!facts.is_deleted && !record->hasUserDeclaredDestructor())
    return facts;
  for (const clang::CXXMethodDecl *method : record->methods()) {
    auto *constructor = llvm::dyn_cast<clang::CXXConstructorDecl>(method);
    bool copies = constructor && constructor->isCopyOrMoveConstructor();
    if ((!copies && !llvm::isa<clang::CXXDestructorDecl>(method)) || method->isImplicit() ||
        method->isDeleted() || method->isIneligibleOrNotSelected())
      continue;
    facts.is_non_trivial |= !method->isTrivial();
    facts.is_deleted &= !copies;
  }
  return facts;
}

inline bool declares_only_sized_array_delete(const Unit &unit, size_t type) {
  auto *record = unit.context.getBaseElementType(qual_type(type))->getAsCXXRecordDecl();
  if (!record || !record->hasDefinition())
    return false;
  clang::Sema &sema = unit.compiler.getSema();
  clang::LookupResult found(sema, unit.context.DeclarationNames.getCXXOperatorName(clang::OO_Array_Delete),
                            record->getLocation(), clang::Sema::LookupOrdinaryName);
  found.suppressDiagnostics();
  sema.LookupQualifiedName(found, record->getDefinition());
  bool has_sized = false;
  for (const clang::NamedDecl *each : found) {
    auto *function = llvm::dyn_cast<clang::FunctionDecl>(each->getUnderlyingDecl());
    if (!function || function->isVariadic())
      continue;
    if (function->getNumParams() == 1)
      return false;
    has_sized |= function->getNumParams() == 2 &&
                 unit.context.hasSameUnqualifiedType(function->getParamDecl(1)->getType(),
                                                     unit.context.getSizeType());
  }
  return has_sized;
}

inline bool has_excess_precision(const Unit &unit, size_t word) {
  clang::QualType type = qual_type(word);
  if (auto *complex = type->getAs<clang::ComplexType>())
    type = complex->getElementType();
  return type.UseExcessPrecision(unit.context);
}

// When Sema copies a default initialiser to where it is used, it loses the mark that a lambda in it
// has a destructor, and so never defines that.
inline bool define_closure_destructor(const Unit &unit, const clang::Decl &decl) {
  auto *closure = llvm::dyn_cast<clang::CXXRecordDecl>(&decl);
  if (!closure || !closure->isLambda() || closure->hasTrivialDestructor())
    return true;
  clang::Sema &sema = unit.compiler.getSema();
  auto *destructor = sema.LookupDestructor(closure->getDefinition());
  if (!destructor || destructor->isDeleted() || destructor->hasBody())
    return true;
  sema.MarkFunctionReferenced(closure->getLocation(), destructor);
  do
    sema.PerformPendingInstantiations();
  while (sema.DefineUsedVTables());
  return !sema.getDiagnostics().hasErrorOccurred();
}

inline const clang::Stmt *variable_length(const Unit &unit, size_t type) {
  auto *array = unit.context.getAsVariableArrayType(qual_type(type));
  return array ? array->getSizeExpr() : nullptr;
}

} // namespace cxxlift
