// planted.js ROUNDS SIZE: spends about 60, 30 and 10% of its time in three functions, and prints the
// shares that it measured itself.
/** @param {number} n */
function sixty(n) {
  let state = 1;
  for (let i = 0; i < 6 * n; i++) state = Math.imul(state ^ (state >>> 7), 0x2c1b3c6d) + 1;
  return state;
}

/** @param {number} n */
function thirty(n) {
  let state = 1;
  for (let i = 0; i < 3 * n; i++) state = Math.imul(state ^ (state >>> 7), 0x2c1b3c6d) + 1;
  return state;
}

/** @param {number} n */
function ten(n) {
  let state = 1;
  for (let i = 0; i < n; i++) state = Math.imul(state ^ (state >>> 7), 0x2c1b3c6d) + 1;
  return state;
}

const [rounds, size] = process.argv.slice(2).map(Number);
const spent = [0, 0, 0];
for (let round = 0; round < rounds; round++) {
  [sixty, thirty, ten].forEach((part, index) => {
    const start = process.cpuUsage();
    part(size);
    const used = process.cpuUsage(start);
    spent[index] += used.user + used.system;
  });
}
const total = spent[0] + spent[1] + spent[2];
console.log(spent.map((part) => ((100 * part) / total).toFixed(1)).join(" "));
