#include "iceberg/actions/delete_older_rows.h"

#include <set>

#include "iceberg/actions/clauses.h"
#include "iceberg/table/scan.h"

namespace mwhist::iceberg {
namespace {

using Kind = Transform::Kind;

bool IsTime(const Type& type) {
  return type.id == TypeId::kDate || type.id == TypeId::kTimestamp ||
         type.id == TypeId::kTimestampTz;
}

const Field& TimeColumn(const Table& table, std::string_view name) {
  const Schema& schema = table.metadata().schema();
  if (!name.empty()) {
    const Field& column = ColumnNamed(schema, name);
    if (IsTime(column.type)) return column;
    throw UsageError("rows' age is told by a date or a timestamp, and the column {} is of type {}",
                     name, ToString(column.type));
  }
  std::set<const Field*> columns;
  for (const PartitionField& field : table.metadata().spec().fields) {
    const Field* source = schema.Find(field.source_id);
    if (source != nullptr && IsTime(source->type) && field.transform.kind != Kind::kVoid) {
      columns.insert(source);
    }
  }
  if (columns.size() == 1) return **columns.begin();
  throw UsageError(
      "the table {} is not partitioned by one date or timestamp; name the column that tells rows' "
      "age",
      table.name().ToString());
}

bool IsBefore(const Value& value, const Value& limit) {
  return !std::holds_alternative<std::monostate>(value) && value < limit;
}

// Whether the file's partition or metrics show that all its rows are before the limit.
bool AllBefore(const DataFile& file, const PartitionSpec& spec, const Field& column,
               const Value& limit) {
  for (std::size_t i = 0; i < spec.fields.size(); ++i) {
    const Transform& transform = spec.fields[i].transform;
    // Old Java writers put times before 1970 a partition too late, which errs on the safe side
    // here.
    if (spec.fields[i].source_id == column.id && transform.kind <= Kind::kHour &&
        IsBefore(file.partition[i], transform.Apply(column.type, limit))) {
      return true;
    }
  }
  const ColumnMetrics* metrics = file.Metrics(column.id);
  return metrics != nullptr && metrics->nulls == 0 && metrics->upper &&
         IsBefore(DecodeValue(column.type, *metrics->upper), limit);
}

FileSwap::Scope ScopeOf(const RowRemovalPlan& removal) {
  return {.operation = removal.copied.empty() ? Operation::kDelete : Operation::kOverwrite,
          .inputs = removal.inputs()};
}

}  // namespace

RowRemovalPlan PlanOldRowDeletion(const Table& table, std::string_view column, Timestamp cutoff,
                                  const Runtime& runtime) {
  const TableMetadata& metadata = table.metadata();
  const Field& time = TimeColumn(table, column);
  const Value limit =
      time.type.id == TypeId::kDate ? DayOf(cutoff).time_since_epoch().count() : ToMicros(cutoff);
  return PlanRowRemoval(
      table, Scan(table, metadata.HeadId(), {Predicate::Less(time, limit)}, runtime.threads),
      {{time.id}, [limit](const std::vector<Value>& values) { return IsBefore(values[0], limit); }},
      runtime, [&](const DataFile& file) {
        return AllBefore(file, metadata.spec(file.spec_id), time, limit);
      });
}

std::optional<SwapReport> DeleteOlderRows(Table& table, const RowRemovalPlan& plan,
                                          const Runtime& runtime) {
  FileSwap swap(table, runtime);
  CopyKeptRows(table, plan, swap, runtime);
  return swap.Commit(ScopeOf(plan));
}

}  // namespace mwhist::iceberg
