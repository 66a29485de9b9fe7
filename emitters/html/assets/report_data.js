// What html.cc writes. This file has only types, and is not part of the page.

/** @typedef {import('../../flame/assets/data.js').Packed} Packed */
/** @typedef {import('../../flame/assets/data.js').FlameData} FlameData */

/**
 * @typedef {object} About
 * @property {string} title
 * @property {string} subtitle
 * @property {string} command
 * @property {string} host
 * @property {number} started In nanoseconds since 1970. Like the next two, 0 if not recorded.
 * @property {number} elapsed
 * @property {number} cpus
 * @property {string} ending Empty unless the command failed.
 * @property {Note[]} notes The gravest first.
 * @property {string[]} inputs As in EmitOptions.
 * @property {string[]} flags
 */

/** @typedef {{severity: string, text: string}} Note */

/**
 * @typedef {object} PackedFunctions See FunctionList.
 * @property {string[]} label No two are alike.
 * @property {string[]} rowLabel Short enough for a table to show the function's own name; or empty.
 * @property {string[]} name In full; empty where it is the label.
 * @property {Packed} module Index into places.
 * @property {Packed} file Likewise.
 * @property {Packed} kind Index into Colors.kinds.
 * @property {Packed} own Whether --my-code keeps it.
 * @property {string[]} places
 */

/**
 * By track. A row is one of the profile's threads, which has a row for each set of its labels.
 * @typedef {object} Threads
 * @property {string[]} name
 * @property {string[]} pid Empty if not recorded.
 * @property {string[]} tid
 * @property {string[]} group Its process, else its pool.
 * @property {[string, string][]} [labels] Keys and values.
 * @property {number[][]} [labelsOfRow]
 */

/**
 * @typedef {object} Clock The page's times are nanoseconds since the origin.
 * @property {string} origin On the profiler's clock.
 * @property {number} length
 * @property {boolean} fromFirstSample Whether --from counts from the origin too.
 */

/**
 * @typedef {object} Counter
 * @property {string} name
 * @property {string} unit
 * @property {string} pid
 * @property {Packed} gap The time since the reading before.
 * @property {number[]} value
 */

/**
 * @typedef {object} PackedActivity
 * @property {Record<'count' | 'gap' | 'length' | 'state', Packed>} states See StateRun.
 * @property {[number, number, string][]} marks A time, a track and a name; by time.
 * @property {Counter[]} counters
 */

/** @typedef {import('../../flame/assets/data.js').Swatch & {label: string}} NamedSwatch */
/** @typedef {Record<'kinds' | 'states' | 'changes', NamedSwatch[]> & {byState: boolean}} Colors */

/**
 * See CellSeries. A time is given as the steps since the cell before; so is a frame, where there
 * are none. A column that is absent is all zeros.
 * @typedef {{order: 'time' | 'input' | 'none', step: number, gap: number, coarse: boolean,
 *   count: Packed} & Partial<Record<CellColumn, Packed>>} PackedCells
 * @typedef {'time' | 'frame' | 'length' | 'value' | 'place' | 'row'} CellColumn
 */

/**
 * A call's cost and count are one more than they are, or 0 if not recorded.
 * @typedef {'caller' | 'callee' | 'cost' | 'count' | 'bridged'} CallColumn
 * @typedef {Record<'self' | 'total' | CallColumn, Packed>} PackedGraph
 */

/**
 * @typedef {object} Listing
 * @property {number} of The function.
 * @property {string} heading
 * @property {[number, string, number, number][]} lines A number, the text, self and total cost.
 */

/** @typedef {{listings: Listing[], places?: Record<'parent' | 'of' | 'line', Packed>}} Sources */

/**
 * @typedef {object} Finding
 * @property {string} summary
 * @property {string} advice
 * @property {number} metric Among the choices.
 * @property {number} focus The function to focus on, or 0.
 */

/**
 * @typedef {object} Choice A metric.
 * @property {string} label
 * @property {number} samples 0 if it was not sampled.
 * @property {boolean} estimated Of its stacks.
 * @property {FlameData['scale']} scale
 * @property {FlameData['heading']} heading
 * @property {PackedGraph} [graph] The functions' own numbers, where the stacks do not give them.
 * @property {Sources} [sources]
 */

/**
 * @typedef {object} ReportData
 * @property {About} about
 * @property {Finding[]} findings
 * @property {string} firstView
 * @property {{style: FlameData['style'], name: Packed, rise: Packed, functionOfName: Packed}} stacks
 * @property {PackedFunctions} functions
 * @property {Packed} functionOfId
 * @property {Threads} threads
 * @property {Clock} [clock]
 * @property {PackedActivity} [activity] With a clock.
 * @property {Colors} colors
 * @property {Choice[]} choices The first is shown first.
 * @property {Record<number, PackedCells>} cells By choice.
 */

/**
 * One of the tabs.
 * @typedef {object} ReportView
 * @property {HTMLElement} element
 * @property {(scene: Scene) => void} show Its element is in the document.
 */

/**
 * What the views show.
 * @typedef {object} Scene
 * @property {import('./state.js').State} state
 * @property {import('./slice.js').Slice} slice
 * @property {{functions: boolean[], names: boolean[]} | null} matches During a search.
 */

export {};
