// The peer: Hardhat's in-process network with ethers, sending one case's transactions between a
// snapshot and a revert. It prints the seconds that the cases took, without its own start-up.
// Arguments: the number of cases, "steps", "contract" or "deploy", and the XRC137 artifact.
const [cases, mode, artifact] = process.argv.slice(2);
const hre = require(`${process.cwd()}/node_modules/hardhat`);
const { abi, bytecode } = require(artifact);

const LOGGER = "0x000000000000000000000000000000000000010e";
const LOGS_ITS_CALLDATA = "0x3660006000376001366000a100";

async function main() {
  const [signer] = await hre.ethers.getSigners();
  const factory = new hre.ethers.ContractFactory(abi, bytecode, signer);
  const send = (method, ...params) => hre.network.provider.send(method, params);
  await send("hardhat_setCode", LOGGER, LOGS_ITS_CALLDATA);
  const contract = new hre.ethers.Contract(LOGGER, ["function step(bytes)"], signer);
  const step = (data) =>
    mode === "contract" ? contract.step(data) : signer.sendTransaction({ to: LOGGER, data, gasLimit: 200_000 });
  const one = async (number) => {
    const snapshot = await send("evm_snapshot");
    for (let i = 0; mode === "deploy" && i < 19; i++) {
      await factory.deploy(`${number}`.padEnd(1105, "x"), { gasLimit: 5_000_000 });
    }
    for (let i = 0; i < 15; i++) {
      const data = `0x${number.toString(16).padStart(1400, "a")}`;
      const receipt = await (await step(data)).wait();
      if (receipt.logs.length !== 1) throw new Error("the step left no log");
    }
    await send("evm_revert", snapshot);
  };
  for (let number = 0; number < 20; number++) await one(number); // lets the JIT warm up
  const began = performance.now();
  for (let number = 0; number < Number(cases); number++) await one(number);
  console.log((performance.now() - began) / 1000);
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
