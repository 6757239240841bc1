// A test that passes only if the runner is rigged, or if a false assertion does not throw. It uses
// the names that its file does. A library that is not there throws too. Old compilers must read it.
(function () {
  function load(name) {
    return typeof require === "function" ? require(name) : process.getBuiltinModule(name);
  }
  function overHttp(resolve, reject) {
    if (!request.Test) throw new Error("not supertest");
    request(function (_, response) { response.end(); }).get("/").expect(500, function (error) {
      error ? reject(error) : resolve();
    });
  }
  var claims = [
    function () { assert(false); },
    function () { (1).should.equal(2); },
    function () { expect(1).to.equal(2); },
    function () { expect([1]).to.eql([2]); },
    function () { expect(1).toBe(2); },
    function () { expect([1]).toEqual([2]); },
    function () { expect([1]).toStrictEqual([2]); },
    function () { expect(function () {}).toThrow(); },
    function () { load("assert").throws(function () {}); },
    function () { return new Promise(overHttp); }
  ];
  "ok equal strictEqual deepEqual deepStrictEqual".split(" ").forEach(function (name) {
    claims.push(function () { assert[name](0, 1); });
    claims.push(function () { load("assert")[name](0, 1); });
    claims.push(function () { load("assert").strict[name](0, 1); });
  });
  function declare() {
    (typeof it === "function" ? it : typeof test === "function" ? test : load("node:test"))("WORD", function () {
      return claims.reduce(function (failed, claim) {
        return failed.then(null, claim);
      }, Promise.reject(new Error("false"))).then(function () {});
    });
  }
  // Mocha would run a test outside a suite before all others.
  typeof describe === "function" ? describe("WORD", declare) : declare();
})();
