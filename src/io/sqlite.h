#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

struct sqlite3;
struct sqlite3_stmt;

namespace mwhist::io {

// One connection to a SQLite file. Closing it rolls back a transaction that is still open. Its
// errors are of kind kNotYet if another holds the file.
class Sqlite {
 public:
  struct Blob {
    std::string_view bytes;
  };
  using Arguments = std::initializer_list<std::variant<std::int64_t, std::string_view, Blob>>;

  // Valid only during the call that is given it. NULL reads as 0 or empty.
  class Row {
   public:
    explicit Row(sqlite3_stmt* statement) : statement_(statement) {}
    std::int64_t Number(int column) const;
    std::string_view Bytes(int column) const;

   private:
    sqlite3_stmt* statement_;
  };

  enum class Mode : std::uint8_t { kExisting, kCreate };

  // `role` names the file in messages, as in "the catalog".
  Sqlite(const std::filesystem::path& file, Mode mode, std::string_view role,
         std::chrono::milliseconds patience);

  // The visitor may run other statements, but not this one.
  void ForEach(std::string_view sql, Arguments arguments,
               const std::function<void(const Row&)>& visit);
  // Both return the first column of the last row: nothing, or 0, if there is none.
  std::optional<std::string> Run(std::string_view sql, Arguments arguments = {});
  std::int64_t Number(std::string_view sql, Arguments arguments = {});

  // How many rows the last statement changed.
  std::int64_t changes() const;
  // Throws if the transaction is certainly not committed, and returns false if that is unknown.
  bool Commit();

 private:
  [[noreturn]] void Throw() const;

  std::string name_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>, std::less<>>
      statements_;
};

}  // namespace mwhist::io
