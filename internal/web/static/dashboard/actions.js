// The changes that the page offers.
import { propose } from './change.js';
import { onAction, state } from './state.js';

const weightField = (value) => ['Weight', { name: 'weight', type: 'number', min: 0.001, max: 1e6, step: 'any', required: true, value }];

onAction('add', () => propose({
  title: 'Add a node',
  call: 'nodes/add',
  fields: [
    ['Id', { name: 'id', required: true }], ['Address', { name: 'address', placeholder: '10.0.0.1:11211' }], weightField(1),
    ['Zone', { name: 'zone' }], ['Rack', { name: 'rack' }],
  ],
  body: (node) => ({ node: { ...node, weight: Number(node.weight) } }),
  describe: ({ node }) => `Add “${node.id}” with weight ${node.weight}${node.zone && ` in zone “${node.zone}”`}`,
}));

onAction('drain', (id) => {
  const drained = state.ring.byId.get(id).state !== 'NODE_STATE_DRAINED';
  const effect = state.ring.settings.handoff ? 'Its shards move to other nodes.' : 'It keeps its place, but lookups pass over it, so other nodes get its traffic.';
  propose({
    title: `${drained ? 'Drain' : 'Undrain'} “${id}”`,
    call: 'nodes/update',
    body: () => ({ id, drained }),
    remark: drained ? effect : 'It serves keys again.',
  });
});

onAction('reweight', (id) => propose({
  title: `Reweight “${id}”`,
  call: 'nodes/update',
  fields: [weightField(state.ring.byId.get(id).weight)],
  body: ({ weight }) => ({ id, weight: Number(weight) }),
  describe: ({ weight }) => `Reweight “${id}” to ${weight}`,
}));

onAction('remove', (id) => propose({ title: `Remove “${id}”`, call: 'nodes/remove', body: () => ({ ids: [id] }) }));

onAction('rollback', (version) => propose({
  title: `Roll back to version ${version}`,
  call: 'rollback',
  body: () => ({ version }),
  remark: 'That version’s settings, nodes and placement return as a new version. Nodes keep their present state.',
}));
