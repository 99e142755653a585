#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>
#include <utility>

namespace op {

/// A vector of plain items, for tables that may take gigabytes. It grows with realloc(), which moves the
/// pages of a large block, where std::vector would copy them and need the memory twice.
template <typename T>
class growing_array {
    static_assert(std::is_trivially_copyable_v<T>);

public:
    growing_array() = default;
    growing_array(const growing_array& other)
    {
        reserve(other.size_);
        size_ = other.size_;
        std::uninitialized_copy_n(other.items_, size_, items_);
    }
    growing_array(growing_array&& other) noexcept { swap(other); }
    growing_array& operator=(growing_array other) noexcept
    {
        swap(other);
        return *this;
    }
    ~growing_array() { std::free(items_); }

    size_t size() const { return size_; }
    T& operator[](size_t index) { return items_[index]; }
    const T& operator[](size_t index) const { return items_[index]; }
    const T* begin() const { return items_; }
    const T* end() const { return items_ + size_; }

    void push_back(T item)
    {
        constexpr size_t first_capacity = 16;
        if (size_ == capacity_) [[unlikely]]
            reserve(std::max(2 * capacity_, first_capacity));
        items_[size_++] = item;
    }
    /// Keeps the first items, and the room of all.
    void truncate(size_t size) { size_ = std::min(size_, size); }
    /// The room costs memory only once it is used.
    void reserve(size_t capacity)
    {
        if (capacity <= capacity_)
            return;
        void* const grown =
            capacity <= PTRDIFF_MAX / sizeof(T) ? std::realloc(items_, capacity * sizeof(T)) : nullptr;
        if (!grown)
            throw std::bad_alloc();
        items_ = static_cast<T*>(grown);
        capacity_ = capacity;
    }

private:
    void swap(growing_array& other) noexcept
    {
        std::swap(items_, other.items_);
        std::swap(size_, other.size_);
        std::swap(capacity_, other.capacity_);
    }

    T* items_ = nullptr;
    size_t size_ = 0, capacity_ = 0;
};

} // namespace op
