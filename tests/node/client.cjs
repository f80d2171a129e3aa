// A backend written for XGR with ethers and node:crypto alone. It prints what it saw as JSON.
// Arguments: the node's URL, the folder of ethers, and the folder of the compiled contracts.
const crypto = require("node:crypto");
const [url, ethersFolder, contracts] = process.argv.slice(2);
const { ethers } = require(ethersFolder);

const provider = new ethers.JsonRpcProvider(url, undefined, { pollingInterval: 100 });
const events = new ethers.Interface([
  "event EngineMeta(uint256 sessionId, uint64 iteration, address orchestration, string ostcId, bytes32 ostcHash, string stepId, address ruleContract, bytes32 ruleHash, address execContract, bool execResult, bytes payload, bytes apiSaves, bytes contractSaves)",
  "event EngineExtrasV2(uint256 gasUsed, bytes extras)",
]);
const fields = (text) => text.split(",").map((f) => ({ type: f.split(" ")[0], name: f.split(" ")[1] }));
const xgr = (method, ...params) => provider.send(`xgr_${method}`, params);
const json = (hex) => (hex === "0x" ? null : JSON.parse(ethers.toUtf8String(hex)));
const until = async (look) => {
  while (!(await look())) await new Promise((resolve) => setTimeout(resolve, 50));
};

async function permit(wallet, domain, primaryType, form, terms) {
  const expiry = Math.floor(Date.now() / 1000) + 1200;
  const message = { from: wallet.address.toLowerCase(), ...terms, expiry };
  const types = { [primaryType]: fields(form) };
  const signature = await wallet.signTypedData(domain, types, message);
  return { ...ethers.TypedDataEncoder.getPayload(domain, types, message), message, signature };
}

async function deploy(wallet, name, ...args) {
  const { abi, bytecode } = require(`${contracts}/${name}.json`);
  return (await new ethers.ContractFactory(abi, bytecode, wallet).deploy(...args)).waitForDeployment();
}

function decrypt(key, iv, sealed) {
  const cipher = crypto.createDecipheriv("aes-256-gcm", key, iv).setAuthTag(sealed.subarray(-16));
  return Buffer.concat([cipher.update(sealed.subarray(0, -16)), cipher.final()]);
}

function openLog(envelope, encDEK, readKey) {
  const [, , rid, base64] = envelope.split(".");
  const wrapped = Buffer.from(encDEK.split(".").pop(), "hex");
  const secret = readKey.computeSecret(wrapped.subarray(0, 65));
  const info = `XGR|v=2|scope=2|rid=${rid.slice(2)}`;
  const wrapping = Buffer.from(crypto.hkdfSync("sha256", secret, wrapped.subarray(65, 81), info, 32));
  const body = Buffer.from(base64, "base64");
  if (ethers.sha256(body) !== rid) throw new Error("the rid is not the hash of the envelope");
  const key = decrypt(wrapping, wrapped.subarray(81, 93), wrapped.subarray(93));
  return JSON.parse(decrypt(key, body.subarray(0, 12), body.subarray(12)));
}

async function main() {
  const [owner, agent, stranger] = [1, 2, 3].map(() => ethers.Wallet.createRandom(provider));
  await provider.send("anvil_setBalance", [owner.address, ethers.toQuantity(10n ** 20n)]);
  const core = await xgr("getCoreAddrs");
  const chainId = Number(core.chainId);
  const readKey = crypto.createECDH("prime256v1");
  const keys = new ethers.Contract(core.grants, ["function registerReadKey(bytes)"], owner);
  await (await keys.registerReadKey(readKey.generateKeys(null, "compressed"))).wait();

  const arm = await deploy(owner, "XRC137", JSON.stringify({ payload: {}, onValid: { waitSec: 3600 } }));
  const rule = { payload: { amount: { type: "uint256" } }, rules: ["[amount] > 5"], onValid: { encryptLogs: true } };
  const gate = await deploy(owner, "XRC137", JSON.stringify(rule));
  const structure = { arm: { rule: arm.target, onValid: { spawns: ["gate"] } }, gate: { rule: gate.target } };
  const text = JSON.stringify({ id: "flow", structure });
  const flows = await deploy(owner, "XRC729", [], [], []);
  await (await flows.setOSTC("flow", text)).wait();

  const sessionId = (await xgr("getNextProcessId", { from: owner.address })).nextProcessId;
  const start = await permit(
    owner,
    { name: "XDaLa SessionPermit", version: "1", chainId },
    "SessionPermit",
    "address from,string ostcId,string ostcHash,uint256 sessionId,uint256 maxTotalGas,uint256 expiry",
    { ostcId: "flow", ostcHash: ethers.id(text), sessionId, maxTotalGas: 0 },
  );
  const capitalised = Object.fromEntries(Object.entries(start).map(([k, v]) => [k[0].toUpperCase() + k.slice(1), v]));
  const payload = { __wakeUp: { default: { rpc: [agent.address] } } };
  await xgr("validateDataTransfer", { stepId: "arm", payload, orchestration: flows.target, permit: capitalised });
  await until(() => xgr("stepExecuted", owner.address, sessionId, 1));

  const control = { name: "XDaLa Control", version: "1", chainId };
  const wake = async (wallet) => {
    const form = "address from,address runner,uint256 sessionId,string action,string stepId,uint256 expiry";
    const terms = { runner: owner.address, sessionId, action: "wake", stepId: "gate" };
    const signed = await permit(wallet, { ...control, verifyingContract: core.precompile }, "ControlPermitV2", form, terms);
    return xgr("wakeUpProcess", { ...terms, permit: signed, payload: { amount: `${2n ** 255n}` } });
  };
  const refusal = await wake(stranger).catch((error) => error.error.message);
  const { woken } = await wake(agent);
  await until(async () => !(await xgr("sessionAlive", owner.address, sessionId)));

  const query = `sessionId=${sessionId}&owner=${owner.address.toLowerCase()}&includeTx=true&limit=100`;
  const { rows } = await (await fetch(`${url}/api/secure/receipts/bulk?${query}`)).json();
  const identity = await permit(owner, control, "xdalaPermit", "address from,uint256 expiry", {});
  const steps = [];
  for (const row of rows) {
    const [meta, more] = row.receipt_raw.logs.slice(-2).map((log) => events.parseLog(log).args);
    const extras = json(more.extras);
    const step = { id: meta.stepId, valid: extras.valid, payload: json(meta.payload), logs: row.receipt_raw.logs.length };
    if (extras.engineEncrypted) {
      const { rid } = await xgr("getEncryptedLogInfo", { txHash: row.txhash });
      const [grant] = (await xgr("listGrants", { permit: identity, rid })).items;
      step.opened = openLog(extras.engineEncrypted, grant.encDEK, readKey).payload;
    }
    steps.push(step);
  }
  console.log(JSON.stringify({ refusal, woken, steps }));
  provider.destroy();
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
