#pragma once

#include <cstddef>
#include <cstdint>

#include "sampler/heap/channel.h"

// The heap library's end of the channel. It allocates nothing, and may change errno.
namespace fg::agent {

/// False if this process is not being recorded. The rest need it to have succeeded.
bool OpenChannel();

bool IsRecording();

/// The mean bytes between samples, for a stratum that has allocated so much of late.
float ChooseInterval(std::int64_t now, float recent_bytes);
void NoteSampled();

/// Tells the channel that this is the child of a fork.
void NoteFork();
/// Says that a page of some stack may have become a guard.
void NoteProtection();

/// Sends a block with the caller's stack. False if it is lost.
bool PostBlock(HeapRecord::Kind kind, const void* block, std::size_t size, double scale,
               std::int64_t now);
void CountLostBlock();

/// Must come before the memory can be given out again.
void PostRelease(HeapRecord::Kind kind, const void* block, std::size_t size);

/// Says that this process runs a new program, so that the blocks of the last are gone.
void PostStart();
/// Sends the mappings, if blocks were sent since last time. For when some are about to go.
void PostMapsIfNeeded();
void PostExiting();
void PostOwnAllocator();

}  // namespace fg::agent
