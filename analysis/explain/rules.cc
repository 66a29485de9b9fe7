#include <array>

#include "analysis/explain/rule.h"

namespace fg::explain {
namespace {

constexpr std::string_view kAllocate =
    R"(operator new(\[\])?|(tc_|je_|mi_|_int_|__rust_|__rdl_))"
    R"(?(malloc|calloc|realloc|memalign|posix_memalign|aligned_alloc)|__r(ust|dl)_alloc(_zeroed)?|)"
    R"((tc|mi)_new\w*|runtime\.(mallocgc|newobject|makeslice))";
constexpr std::string_view kRelease =
    R"(operator delete(\[\])?|(tc_|je_|mi_|_int_)?c?free|tc_delete\w*|je_sdallocx|)"
    R"(__r(ust|dl)_dealloc|_*(munmap|madvise))";
/// glibc makes the first large allocation pay for all earlier frees.
constexpr std::string_view kTidyingUp = "malloc_consolidate";
constexpr std::string_view kBufferedTransfer =
    R"(_IO_(new_)?file_(read|write)|std::__basic_file::xs(get|put)n\w*)";
constexpr std::string_view kSystemCall = R"(do_syscall_64|el0_svc\w*)";
constexpr std::string_view kDisposal =
    R"((.*::)?(_M_dispose|_M_destroy|_M_release_last_use\w*|__on_zero_shared\w*|~\w+))";
/// A loop that changes nothing that its condition reads. It can only be waiting.
constexpr std::string_view kIdleLoop =
    R"(while ?\(([\w !&|*.,:\[\]<>]|->|[=!<>]=|(load|test|test_and_set|exchange|try_lock|)"
    R"(compare_exchange_\w+|atomic_\w+|__sync_\w+)\([^()]*\))+\) ?)"
    R"((;|\{ ?\}|continue;|\{? ?(\w*(pause|relax)\w*\(\)|_*asm[^;]*); ?\}?).*|)"
    R"(while ?\((!?\w+|[^;{]*\.(load|test_and_set)\([^;{]*)\) ?)"
    R"((\{ ?(\+\+\w+|\w+\+\+); ?\}|(\+\+\w+|\w+\+\+);).*)";
/// What the kernel does for each page, not for each call.
constexpr std::string_view kBulkTransfer =
    R"(_*(copy_(page_|folio_)?(to|from)_iter\w*|)"
    R"(copy_user_\w+|rep_movs_alternative|arch_copy_\w+_user|arch_clear_user|clear_user\w*|)"
    R"(rep_stos_alternative|copyin|copyout|clear_page\w*|\w*alloc_\w*pages\w*|\w*folio_alloc\w*|)"
    R"(\w*alloc\w*_folio\w*|filemap_add_folio|add_to_page_cache\w*|shmem_add_to_page_cache|)"
    R"(\w*readahead\w*|page_cache_\w+_ra|submit_bio|\w*page_fault|chacha\w*|create_empty_buffers))";

constexpr std::array kRules = std::to_array<Rule>({
    // Building what could be kept.
    {.name = "regex-construction",
     .match = R"((std::)?(basic_regex::)?~?basic_regex|std::basic_regex::(assign|_M_compile|)"
              R"(__parse\w*|__init)|std::__detail::(_Compiler::.*|__compile_nfa)|_*regcomp|)"
              R"(regfree|re2::RE2::(~?RE2|Init)|pcre2?_compile\w*|regexp\.(Must)?Compile)",
     .summary = "compiling a regular expression",
     .advice = "Build the expression once, as a `static const` or a member, and use it again."},
    {.name = "regex-matching",
     .match = R"(std::(regex_(match|search|replace)|regex_(token_)?iterator::.*|)"
              R"(__detail::(__regex_algo_impl|_Executor::.*)|basic_regex::__(search|match_\w+)))",
     .summary = "matching with std::regex",
     .advice = "std::regex is slow even when it is built once. Test for a plain substring first, "
               "parse by hand, or use RE2."},
    // Formatting asks the locale, with casts and copies that the user cannot avoid.
    {.match = R"(std::(use_facet|has_facet|__try_use_facet))"},
    {.match = R"(std::locale::.*)",
     .under = R"(std::.*(operator<<|operator>>|num_put|num_get|getloc|getline|sentry|widen|endl|)"
              R"(__put_character_sequence).*)"},
    {.match = R"(std::basic_stringbuf::overflow)"},  // It cannot be reserved.
    {.name = "stream-construction",
     .match = R"((std::(basic_)?[io]?(string|f)stream::)?(basic_)?[io]?(string|f)stream|)"
              R"(std::(basic_ios::(basic_ios|init|_M_cache_locale)|)"
              R"(ios_base::(ios_base|_M_init|init)|locale::(locale|\(copy\))|)"
              R"(basic_(stream|string)buf::basic_(stream|string)buf))",
     .summary = "building and destroying streams",
     .advice = "Each stream sets up a locale and a buffer. Keep one and reset it, or convert with "
               "std::to_chars and std::from_chars."},
    {.name = "stream-construction",
     .match =
         R"((std::\w+::)?~((basic_)?[io]?(string|f)stream|ios_base|basic_(ios|\w+buf)|locale))",
     .follows = "stream-construction"},
    {.name = "thread-creation",
     .match = R"(_*pthread_create\w*|std::thread::_M_start_thread)",
     .summary = "starting threads",
     .advice = "Keep a pool of threads, and hand them the work."},
    {.name = "dynamic-linking",
     .match = R"(_dl_(start|sysdep_start|relocate_object|map_object\w*|runtime_resolve\w*|fixup|)"
              R"(lookup_symbol_x|open\w*)|dl_main|_*dl(open|sym)|\[ld-(linux|musl|2\.).*)",
     .unless = R"(_dl_(init|fini)|call_init|_GLOBAL__sub_I.*|_*tls_get_addr)",
     .doubt = R"(\[lib.*)",
     .summary = "loading and linking shared libraries",
     .advice = "Start the program less often, link it statically or with -Wl,--as-needed, or "
               "export fewer symbols with -fvisibility=hidden."},

    // Containers.
    {.name = "vector-regrowth",
     .match = R"((std::vector::)?(_M_realloc_(insert|append)|_M_emplace_back_aux|)"
              R"(__(push|emplace)_back_slow_path)|alloc::raw_vec::.*(grow_\w+|finish_grow|)"
              R"(reserve_for_push)|runtime\.growslice)",
     .doubt = kTidyingUp,
     .reach = Reach::kLibrary,
     .summary = "growing a vector, which moves its elements each time",
     .advice = "Call reserve() before the loop, or keep the vector and clear() it. Give the "
               "elements a noexcept move constructor, or they are copied."},
    {.match = R"(std::unordered_(multi)?(map|set)::(reserve|rehash))"},
    {.name = "rehashing",
     .match = R"((std::_Hashtable::)?_M_rehash(_aux)?|std::__hash_table::(__do_|__)?rehash\w*|)"
              R"(hashbrown::.*reserve_rehash\w*|absl::.*raw_hash_set::(resize\w*|rehash_and_\w+)|)"
              R"(runtime\.(hashGrow|growWork\w*))",
     .doubt = kTidyingUp,
     .summary = "rehashing a hash table as it grows",
     .advice = "Call reserve() with the number of elements that you expect, or keep the table and "
               "clear() it."},
    {.name = "container-copy",
     .match = R"(std::(vector|deque|list|forward_list|(unordered_)?(multi)?(map|set)|_Rb_tree|)"
              R"(_Hashtable|__tree|__hash_table)::\(copy\)|std::_Rb_tree::_M_copy|)"
              R"(std::_Hashtable::_M_assign\w*)",
     .reach = Reach::kLibrary,
     .summary = "copying containers",
     .advice = "Pass and bind by const reference (`const auto&`), or std::move what is no longer "
               "needed."},
    // Where names have no arguments, only what a constructor calls tells that it copies.
    {.name = "container-copy",
     .match = R"((std::)?(__uninitialized_copy_a|__uninitialized_allocator_copy\w*|)"
              R"(__construct_range_forward))",
     .under = R"((std::vector::)?(vector|operator=))",
     .reach = Reach::kLibrary},
    {.name = "string-concatenation",
     .match = R"(std::basic_string::operator\+)",
     .summary = "joining strings with +, which copies them into temporaries",
     .advice = "Append to one string with +=, after reserve()."},
    {.name = "string-copy",
     .match = R"(std::(basic_)?string::(\(copy\)|assign|substr|__init|_S_construct)|)"
              R"((std::basic_string::)?(_M_construct(_aux)?|_M_assign|__init_copy_ctor_external|)"
              R"(__assign_external|__assign_no_alias)|_*strn?dup)",
     .summary = "copying strings",
     .advice = "Pass std::string_view or a const reference, bind with `const auto&`, or std::move "
               "what is no longer needed."},
    {.name = "string-copy", .match = kAllocate, .under = "(std::basic_string::)?basic_string"},
    {.name = "string-regrowth",
     .match = R"((std::basic_string::)?(_M_mutate|__grow_by\w*))",
     .doubt = kTidyingUp,
     .summary = "growing a string, which moves its characters each time",
     .advice = "Call reserve() first, or keep the string and clear() it."},
    {.name = "element-shifting",
     .match = R"((std::)?(move|move_backward|__copy_move_(backward_)?a\d?|__move_range|)"
              R"(vector::__move_range)|_*mem(move|cpy)\w*)",
     .under = R"(std::vector::(erase|_M_erase|_M_insert_(aux|rval)|__move_range))",
     .reach = Reach::kLibrary,
     .summary = "shifting a vector's elements to insert or erase before its end",
     .advice = "Use std::deque for a queue, erase many elements at once with std::erase_if, or "
               "swap with the last and pop_back()."},
    {.name = "tree-lookup",
     .match = R"(std::_Rb_tree::(find|count|equal_range|(lower|upper)_bound)|)"
              R"((std::_Rb_tree::)?_M_((lower|upper)_bound\w*|find_tr|get_insert_\w+_pos)|)"
              R"(std::__tree::(find|__count_\w+|__find_(equal|leaf\w*)|__(lower|upper)_bound)|)"
              R"(std::(_Rb_tree_insert_and_rebalance|__tree_balance_after_insert))",
     .unless = R"(.*::(\(copy\)|substr|operator\+|_M_construct|__init)|operator (new|delete))",
     .summary = "searching a std::map or std::set, one node at a time",
     .advice = "If the order does not matter, use a hash table. If it does, use a sorted vector or "
               "a B-tree. Look each key up only once."},
    {.name = "tree-lookup",
     .match = R"(std::(multi)?(map|set)::(operator\[\]|find|at|count|contains))",
     .reach = Reach::kWeak},
    {.name = "linear-search",
     .match = R"(std::find)",
     .least = 0.1,
     .summary = "searching element by element with std::find",
     .advice = "Keep the elements in a hash set, or sort them and use std::lower_bound."},
    {.name = "string-length",
     .match = R"(_*(strlen|strcat)(_\w+)?)",
     .reach = Reach::kLibrary,
     .least = 0.2,
     .summary = "looking for the end of C strings",
     .advice = "Measure the string once, outside the loop, or keep its length beside it."},

    // The language's own costs.
    {.name = "shared-ptr-counting",
     .match = R"((std::_Sp_counted_base::)?_M_(add_ref_\w+|weak_add_ref)|)"
              R"(std::(shared_ptr|__shared_ptr|__shared_count)::\(copy\)|)"
              R"((std::__shared(_weak)?_count::)?__add_shared|std::__shared_weak_count::lock)",
     .unless = kDisposal,
     .reach = Reach::kWeak,
     .summary = "counting the references of std::shared_ptr",
     .advice = "Pass the object, or the shared_ptr, by const reference. Copy a shared_ptr only to "
               "share ownership."},
    {.name = "shared-ptr-counting",
     .match = R"((std::_Sp_counted_base::)?_M_(weak_)?release|)"
              R"(std::(shared_ptr|__shared_ptr|__shared_count)::~\w+|)"
              R"((std::__shared(_weak)?_count::)?__release_(shared|weak))",
     .unless = kDisposal,
     .follows = "shared-ptr-counting",
     .reach = Reach::kWeak},
    {.name = "exceptions",
     .match = R"(__cxa_(throw|rethrow|allocate_exception)|_Unwind_RaiseException|std::__throw_\w+|)"
              R"(std::rethrow_exception)",
     .summary = "throwing and catching exceptions",
     .advice = "A throw costs microseconds. Return std::optional or an error code for outcomes "
               "that are expected."},
    {.name = "exceptions",
     .match = R"(_Unwind_Resume\w*|__cxa_(begin|end)_catch|__gxx_personality_v0)",
     .follows = "exceptions"},
    {.name = "dynamic-cast",
     .match = R"((__cxxabiv1::)?__dynamic_cast|__cxxabiv1::\w+::__do_dyncast)",
     .summary = "dynamic_cast",
     .advice = "Call a virtual function, or test a tag and use static_cast, or hold a "
               "std::variant."},

    // The system.
    {.name = "fsync",
     .match = R"(_*(fsync|fdatasync|sync_file_range|syncfs|msync)|\w+_sys_f(data)?sync|)"
              R"(os\.\(\*File\)\.Sync)",
     .when = When::kAlways,
     .summary = "forcing data to the disk with fsync",
     .advice = "Sync once for a batch of writes, or in a thread of its own."},
    {.name = "frequent-flush",
     .match = R"(std::(endl|flush|(basic_)?ostream::flush|basic_filebuf::sync)|(_IO_)?fflush\w*|)"
              R"(buffered_vfprintf)",
     .doubt = kBulkTransfer,
     .when = When::kAlways,
     .summary = "flushing output, with a system call each time",
     .advice = "Write '\\n' in place of std::endl, and flush once at the end. std::cerr and stderr "
               "flush at every write."},
    {.name = "small-io",
     .match = R"(_*(p?read|p?write)(v|64)?(_nocancel|_chk)?|_*(send|recv)(to|from|msg)?)",
     .doubt = kBulkTransfer,
     .when = When::kSurelyRunning,
     .least = 0.05,
     .summary = "the overhead of read and write calls, as when each moves few bytes",
     .advice = "Move 64 KiB or more in a call, through a buffer. A stream that is buffered "
               "by the line, or not at all, needs setvbuf()."},
    // Below a buffer, only the kernel's frames or a great cost show that it is emptied too often.
    {.name = "small-io",
     .match = kBufferedTransfer,
     .unless = kSystemCall,
     .when = When::kSurelyRunning,
     .least = 0.5},
    {.name = "small-io",
     .match = kSystemCall,
     .under = kBufferedTransfer,
     .doubt = kBulkTransfer,
     .when = When::kSurelyRunning,
     .least = 0.08},
    {.name = "file-lookups",
     .match =
         R"((_IO_(new_)?|_*)(f?open(at)?|fclose|[lx]?stat|fstatat|statx|access|realpath)(64)?|)"
         R"(std::basic_filebuf::(open|close))",
     .when = When::kSurelyRunning,
     .least = 0.1,
     .summary = "opening files or asking about them by name",
     .advice = "If the same files come up again, keep them open or remember the answers."},
    {.name = "clock-reads",
     .match = R"(_*(vdso_|kernel_)?(clock_gettime(64)?|gettimeofday|time|clock|getrusage)|)"
              R"(std::chrono::\w+::now|time\.Now)",
     .summary = "reading the clock",
     .advice = "Read it once for a batch of work, or use CLOCK_MONOTONIC_COARSE. To wait for a "
               "time, sleep."},
    {.name = "page-faults",
     .match =
         R"((asm_)?exc_page_fault|(async_|do_)?page_fault|handle_mm_fault|el0_da|do_mem_abort)",
     .states = "page-fault",
     .when = When::kAlways,
     .least = 0.1,  // Every program touches its data once.
     .summary = "page faults, as memory is touched for the first time",
     .advice = "Keep large buffers and use them again, as freeing one gives its pages back. For "
               "memory that is needed once, ask for huge pages or MAP_POPULATE."},

    // Threads.
    {.name = "spinning",
     .match = R"(_*(pthread_spin_lock|sched_yield)|_mm_pause|std::this_thread::yield|)"
              R"(gomp_\w*barrier_wait\w*|__kmp_(wait|hyper_barrier)\w*|core::hint::spin_loop)",
     .when = When::kSurelyRunning,
     .summary = "spinning while it waits for another thread",
     .advice = "Block on a mutex, a condition variable or std::atomic::wait, so that the core can "
               "do other work."},
    {.name = "spinning",
     .match = R"(std::(atomic|__atomic_base|atomic_flag)::(load|exchange|compare_exchange_\w+|)"
              R"(test(_and_set)?|operator [\w ]+)|_*pthread_(mutex|spin)_trylock)",
     .proof = Proof::kTightLoop,
     .least = 0.1},
    {.name = "spinning",
     .match = R"((?i)(.*::)?(\w*spin_?lock(::(lock|acquire))?|spin_?wait\w*|busy_?wait\w*))",
     .reach = Reach::kWeak,
     .when = When::kSurelyRunning,
     .in_own_code = true},
    // All the samples of a short loop may fall beside its atomic instruction.
    {.name = "spinning", .source = kIdleLoop},
    {.name = "atomic-updates",
     .match = R"(std::(atomic|__atomic_base)::(fetch_\w+|operator(\+\+|--|\+=|-=)))",
     .least = 0.1,
     .summary = "updating an atomic variable, whose cache line moves between cores",
     .advice = "Count in a local variable and add it once, or give each thread a counter on a "
               "cache line of its own."},
    {.name = "lock-contention",
     .match = R"(_*lll_lock_(wait|wake)\w*|_*lll_unlock_wake\w*|sync\.\(\*Mutex\)\.lockSlow|)"
              R"(std::sys::.*::lock_contended)",
     .states = "lock",
     .when = When::kAlways,
     .summary = "a contended lock",
     .advice = "Do the slow work before or after holding the lock, or split the data so that "
               "threads take different locks."},
    {.name = "lock-contention",
     .match = R"(\w+_sys_futex|do_futex|_*futex_(abstimed_)?wait\w*)",
     .under = R"(_*pthread_(mutex|rwlock)_\w*lock\w*)",
     .when = When::kAlways},
    {.name = "locking",
     .match = R"(_*pthread_(mutex_(un)?lock|rwlock_(rd|wr|un)lock)\w*)",
     .follows = "lock-contention",
     .reach = Reach::kWeak,
     .least = 0.05,
     .summary = "taking and releasing locks",
     .advice = "Take the lock once for a batch of work, or keep the data in one thread."},
    {.name = "gil-contention",
     .states = "gil",
     .when = When::kAlways,
     .summary = "waiting for Python's global interpreter lock",
     .advice = "Use processes for work that needs the CPU, or a library that releases the lock."},
    {.name = "sleep-loop",
     .match = R"(_*((clock_)?nanosleep(_time64|64)?|u?sleep)|std::this_thread::sleep_(for|until))",
     .states = "sleep",
     .when = When::kAlways,
     .proof = Proof::kRepeated,
     .summary = "sleeping",
     .advice =
         "In place of a loop that sleeps and looks again, wait on a condition variable, a future "
         "or poll(), which wake as soon as there is "
         "something to do."},
    {.name = "blocking-io",
     .states = "file network",
     .when = When::kAlways,
     .least = 0.1,
     .summary = "waiting for a disk or the network",
     .advice = "Send several requests at once, keep their answers, or do other work meanwhile."},

    // The allocator comes last, as most of the above call it.
    {.name = "node-allocation",
     .match = kAllocate,
     .under = R"((.*::)?(_M_allocate_node|_M_get_node|__construct_node\w*|__allocate_node))",
     .summary = "allocating the nodes of a map, set or list, one for each element",
     .advice = "Use a flat container, such as a vector or an open-addressing hash table, or take "
               "the nodes from a std::pmr pool."},
    {.name = "node-deallocation",
     .match = kRelease,
     .under = R"((.*::)?(_M_deallocate_node\w*|_M_put_node|__deallocate_node|__tree::destroy|)"
              R"(__list_imp::clear|_Rb_tree::_M_erase))",
     .follows = "container-copy",
     .summary = "freeing the nodes of a map, set or list, one for each element",
     .advice = "Use a flat container, or take the nodes from a std::pmr pool that is released all "
               "at once."},
    {.name = "allocation-churn",
     .match = kAllocate,
     .summary = "allocating and freeing memory",
     .advice = "Keep the object or buffer outside the loop and use it again, hold it by value, or "
               "take it from a pool."},
    {.name = "allocation-churn",
     .match = kRelease,
     .follows = "allocation-churn string-copy container-copy string-concatenation string-regrowth "
                "vector-regrowth page-faults regex-construction stream-construction"},
    // A library's copy often ends in a jump to memcpy, which leaves no frame of its own.
    {.match = R"(_*mem(cpy|move)\w*|\[libc[.-].*)",
     .follows = "string-copy container-copy string-concatenation",
     .reach = Reach::kWeak},
});

}  // namespace

std::span<const Rule> BuiltInRules() { return kRules; }

}  // namespace fg::explain
