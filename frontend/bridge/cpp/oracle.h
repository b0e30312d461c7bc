// Clang's layouts, virtual tables and thunks as text. The Rust half is src/oracle.rs.
#pragma once

#include "mangler.h"
#include "unit.h"

#include "clang/AST/RecordLayout.h"
#include "clang/AST/VTTBuilder.h"
#include "clang/AST/VTableBuilder.h"
#include <map>

namespace cxxlift {

class Listing {
public:
  explicit Listing(const Mangler &mangler)
      : context(mangler.context), names(*mangler.itanium),
        tables(*llvm::cast<clang::ItaniumVTableContext>(context.getVTableContext())) {}

  // The text so far, after which the listing is empty.
  rust::String take() { return rust::String::lossy(std::exchange(text, {})); }

  void layout(const clang::CXXRecordDecl *record) {
    const clang::ASTRecordLayout &layout = context.getASTRecordLayout(record);
    out << "dsize " << layout.getDataSize().getQuantity() << "\nnvsize "
        << layout.getNonVirtualSize().getQuantity() << "\nnvalign "
        << layout.getNonVirtualAlignment().getQuantity() << '\n';
    if (layout.getPrimaryBase()) {
      out << (layout.isPrimaryBaseVirtual() ? "virtual primary base " : "primary base ");
      type_info(layout.getPrimaryBase());
      out << '\n';
    }
    for (const clang::CXXBaseSpecifier &specifier : record->vbases()) {
      const clang::CXXRecordDecl *base = specifier.getType()->getAsCXXRecordDecl();
      out << "virtual base ";
      type_info(base);
      out << " from " << tables.getVirtualBaseOffsetOffset(record, base).getQuantity() << '\n';
    }
  }

  rust::Vec<rust::String> all_tables(const clang::CXXRecordDecl *record) {
    rust::Vec<rust::String> all;
    names.mangleCXXVTable(record, out);
    const clang::VTableLayout &own = tables.getVTableLayout(record);
    group(own);
    all.push_back(take());
    if (record->getNumVBases() == 0)
      return all;

    // The builder's first table is the class's own, and the others are for construction.
    clang::VTTBuilder builder(context, record, /*GenerateDefinition=*/true);
    std::vector<std::unique_ptr<clang::VTableLayout>> construction;
    for (const clang::VTTVTable &table : llvm::drop_begin(builder.getVTTVTables()))
      construction.push_back(tables.createConstructionVTableLayout(
          table.getBase(), table.getBaseOffset(), table.isVirtual(), record));

    names.mangleCXXVTT(record, out);
    out << '\n';
    for (const clang::VTTComponent &entry : builder.getVTTComponents()) {
      group_symbol(record, builder.getVTTVTables()[entry.VTableIndex]);
      const auto &layout = entry.VTableIndex ? *construction[entry.VTableIndex - 1] : own;
      out << " entry " << index_of(layout, layout.getAddressPoint(entry.VTableBase)) << '\n';
    }
    vtt_indices(record, builder);
    all.push_back(take());

    for (size_t index = 0; index < construction.size(); ++index) {
      group_symbol(record, builder.getVTTVTables()[index + 1]);
      group(*construction[index]);
      all.push_back(take());
    }
    return all;
  }

  void entry_points(const clang::CXXMethodDecl *method, bool deleting) {
    clang::GlobalDecl function = variant(method, deleting);
    out << "slot " << tables.getMethodVTableIndex(function) << '\n';
    const auto *thunks = tables.getThunkInfo(function);
    if (!thunks || method->isDeleted())
      return;
    for (const clang::ThunkInfo &each : *thunks) {
      thunk(function, each);
      out << '\n';
    }
  }

  void companions(const clang::VarDecl *variable) {
    names.mangleStaticGuardVariable(variable, out);
    out << '\n';
    if (variable->getTLSKind() == clang::VarDecl::TLS_None)
      return;
    names.mangleItaniumThreadLocalWrapper(variable, out);
    out << '\n';
    names.mangleItaniumThreadLocalInit(variable, out);
    out << '\n';
  }

private:
  static clang::GlobalDecl variant(const clang::CXXMethodDecl *method, bool deleting) {
    if (const auto *destructor = llvm::dyn_cast<clang::CXXDestructorDecl>(method))
      return {destructor, deleting ? clang::Dtor_Deleting : clang::Dtor_Complete};
    return method;
  }

  static size_t index_of(const clang::VTableLayout &layout,
                         clang::VTableLayout::AddressPointLocation point) {
    return layout.getVTableOffset(point.VTableIndex) + point.AddressPointIndex;
  }

  void type_info(const clang::CXXRecordDecl *record) {
    names.mangleCXXRTTI(context.getCanonicalTagType(record), out);
  }

  void group_symbol(const clang::CXXRecordDecl *record, const clang::VTTVTable &table) {
    if (table.getBase() == record)
      names.mangleCXXVTable(record, out);
    else
      names.mangleCXXCtorVTable(record, table.getBaseOffset().getQuantity(), table.getBase(), out);
  }

  void thunk(clang::GlobalDecl function, const clang::ThunkInfo &info) {
    const auto *method = llvm::cast<clang::CXXMethodDecl>(function.getDecl());
    if (const auto *destructor = llvm::dyn_cast<clang::CXXDestructorDecl>(method))
      names.mangleCXXDtorThunk(destructor, function.getDtorType(), info, true, out);
    else
      names.mangleThunk(method, info, /*ElideOverrideInfo=*/true, out);
  }

  void group(const clang::VTableLayout &layout) {
    out << '\n';
    auto thunks = layout.vtable_thunks();
    for (auto [index, component] : llvm::enumerate(layout.vtable_components())) {
      const clang::ThunkInfo *info = nullptr;
      if (!thunks.empty() && thunks.front().first == index)
        info = &thunks.consume_front().second;
      entry(component, info);
      out << '\n';
    }
    std::map<size_t, int64_t> offsets;
    for (const auto &[subobject, point] : layout.getAddressPoints())
      offsets[index_of(layout, point)] = subobject.getBaseOffset().getQuantity();
    for (auto [index, offset] : offsets)
      out << "offset " << offset << " points to entry " << index << '\n';
  }

  void entry(const clang::VTableComponent &component, const clang::ThunkInfo *info) {
    using Component = clang::VTableComponent;
    switch (component.getKind()) {
    case Component::CK_VCallOffset:
      out << "vcall offset " << component.getVCallOffset().getQuantity();
      return;
    case Component::CK_VBaseOffset:
      out << "vbase offset " << component.getVBaseOffset().getQuantity();
      return;
    case Component::CK_OffsetToTop:
      out << "offset to top " << component.getOffsetToTop().getQuantity();
      return;
    case Component::CK_RTTI:
      return type_info(component.getRTTIDecl());
    case Component::CK_UnusedFunctionPointer:
      out << "unused";
      return;
    default:
      break;
    }
    const clang::CXXMethodDecl *method = component.getFunctionDecl();
    auto function = variant(method, component.getKind() == Component::CK_DeletingDtorPointer);
    if (method->isPureVirtual() || method->isDeleted())
      out << (method->isDeleted() ? "deleted" : "pure");
    else if (info)
      thunk(function, *info);
    else
      names.mangleName(function, out);
  }

  // Where the class's constructors find their pointers, and the sub-VTTs that they pass on.
  void vtt_indices(const clang::CXXRecordDecl *record, const clang::VTTBuilder &builder) {
    std::map<uint64_t, int64_t> offsets;
    for (const auto &[subobject, index] : builder.getSecondaryVirtualPointerIndices())
      offsets[index] = subobject.getBaseOffset().getQuantity();
    for (auto [index, offset] : offsets)
      out << "offset " << offset << " reads entry " << index << '\n';

    const clang::ASTRecordLayout &layout = context.getASTRecordLayout(record);
    auto sub_vtt = [&](const clang::CXXBaseSpecifier &specifier) {
      const clang::CXXRecordDecl *base = specifier.getType()->getAsCXXRecordDecl();
      auto offset = specifier.isVirtual() ? layout.getVBaseClassOffset(base)
                                          : layout.getBaseClassOffset(base);
      if (base->getNumVBases() != 0)
        out << "sub-VTT at entry " << builder.getSubVTTIndices().lookup({base, offset}) << '\n';
    };
    for (const clang::CXXBaseSpecifier &base : record->bases())
      if (!base.isVirtual())
        sub_vtt(base);
    llvm::for_each(record->vbases(), sub_vtt);
  }

  clang::ASTContext &context;
  clang::ItaniumMangleContext &names;
  clang::ItaniumVTableContext &tables;
  std::string text;
  llvm::raw_string_ostream out{text};
};

inline const clang::CXXRecordDecl *complete_record(const clang::Decl &decl) {
  const auto *record = llvm::dyn_cast<clang::CXXRecordDecl>(&decl);
  return record && !record->isDependentContext() ? record->getDefinition() : nullptr;
}

inline rust::String list_layout(const Mangler &mangler, const clang::Decl &decl) {
  Listing listing(mangler);
  if (const auto *record = complete_record(decl))
    listing.layout(record);
  return listing.take();
}

inline rust::Vec<rust::String> list_tables(const Mangler &mangler, const clang::Decl &decl) {
  const auto *record = complete_record(decl);
  if (!record || !record->isDynamicClass())
    return {};
  return Listing(mangler).all_tables(record);
}

inline rust::String list_entry_points(const Mangler &mangler, const clang::Decl &decl,
                                      bool deleting) {
  Listing listing(mangler);
  const auto *method = llvm::dyn_cast<clang::CXXMethodDecl>(&decl);
  if (method && !method->isDependentContext() && clang::VTableContextBase::hasVtableSlot(method))
    listing.entry_points(method->getCanonicalDecl(), deleting);
  return listing.take();
}

inline rust::String list_companions(const Mangler &mangler, const clang::Decl &decl) {
  Listing listing(mangler);
  if (const auto *variable = llvm::dyn_cast<clang::VarDecl>(&decl))
    listing.companions(variable);
  return listing.take();
}

} // namespace cxxlift
